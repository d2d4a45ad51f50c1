"""What the models that `bootstrap` trains have in common."""

from lingstruct.corpus import Corpus

ANNOTATED_WEIGHT = 3.0  # of a corrected sentence, against 1 for one with indirect evidence

_WORDS_TO_SEE = 100_000
_MOST_EPOCHS = 20


def epochs_for(text: Corpus, least: int) -> int:
    """A small text is read more often."""
    return min(max(least, _WORDS_TO_SEE // max(text.n_words, 1)), _MOST_EPOCHS)
