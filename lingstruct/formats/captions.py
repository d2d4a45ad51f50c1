"""Each sentence's id and text, as its file gives them."""

import re

from lingstruct.corpus import Corpus

_ID, _TEXT = (re.compile(rf"^#\s*{name}\s*=(.*)", re.M) for name in ("sent_id", "text"))


def sentence_ids(corpus: Corpus) -> list[str]:
    """The `sent_id` comments, or else the sentences' numbers."""
    return [_comment(corpus, number, _ID) or str(number + 1) for number in range(len(corpus))]


def sentence_texts(corpus: Corpus) -> list[str]:
    """On one line each: as it was written where that is known, and otherwise as its words."""
    if corpus.source and corpus.source.format in ("text", "lines"):
        texts = [corpus.source.sentences[number] for number in range(len(corpus))]
    else:
        texts = [_comment(corpus, n, _TEXT) or " ".join(words) for n, words in enumerate(corpus.sentences())]
    return [" ".join(text.split()) for text in texts]


def _comment(corpus: Corpus, sentence: int, pattern: re.Pattern[str]) -> str:
    found = corpus.source and pattern.search(corpus.source.sentences[sentence])
    return found[1].strip() if found else ""
