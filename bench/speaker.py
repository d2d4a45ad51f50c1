"""What a speaker's answers bring: tags for the words of `review words`, and trees for `review sentences`.

    python bench/speaker.py

The answers are simulated from each language's training file: a word gets its commonest tag there, and any other that
it has a quarter of the time. A word that the file lacks stays unanswered. Scores are on the gold words of test files.
"""

import warnings

import matplotlib.pyplot as plt
import numpy as np
from common import bitext_files, data_folder, figure_path, mean_row, print_table, treebank, words_of

import lingstruct as ls
from lingstruct.bootstrapping.sentence_choice import sentences_to_correct
from lingstruct.bootstrapping.word_sheet import word_questions
from lingstruct.evaluate import score
from lingstruct.resources.dictionary import tag_counts

FIVE = ["ha", "rw", "sw", "tw", "zu"]
TEN = ["ar", "bg", "ca", "el", "eu", "hu", "it", "sv", "ta", "tr"]
ANSWERS = [100, 300]
ANNOTATED_WORDS = [500, 2000]


def words(language):
    train, gold = (ls.read(data_folder() / f"pos/{language}/{split}.txt.gz") for split in ("train", "test"))
    bitexts = [ls.read_bitext(*pair, target_language=language) for pair in bitext_files(language)]
    models = [ls.bootstrap(bitexts, language=language)]
    text = models[0].segmenter.resegment(ls.Corpus.concatenate([bitext.target for bitext in bitexts]))
    asked, seen = word_questions(models[0], text, max(ANSWERS)), tag_counts(train.lowered, train.upos)
    for count in ANSWERS:
        answers = {it.word: usual_tags(seen[it.word]) for it in asked[:count] if it.word in seen}
        models.append(ls.bootstrap(bitexts, word_tags=ls.TagDictionary(answers), language=language))
    return [language, *(score(gold, model.tagger.annotate(words_of(gold)))["upos"].f1 for model in models)]


def usual_tags(counts):
    return [tag for tag, count in counts.items() if count >= min(max(counts.values()), sum(counts.values()) / 4)]


def sentences(language):
    """Arabic has no training file, so its sentences come from PUD."""
    pool = ls.read(data_folder() / "pud/ar.conllu.gz") if language == "ar" else treebank(language)
    gold, bitext = treebank(language, "test"), bitext_files(language, "ntrex")
    models = [ls.bootstrap(bitext, language=language)]
    chosen = sentences_to_correct(models[0], pool, max(ANNOTATED_WORDS))
    for order in chosen, np.random.default_rng(0).permutation(len(pool)):
        for size in ANNOTATED_WORDS:
            annotated = pool.select(order[np.cumsum(pool.lengths[order]) <= size])
            models.append(ls.bootstrap(bitext, annotated=annotated, language=language))
    return [language, *(score(gold, model.annotate(words_of(gold)))["las"].f1 for model in models)]


def draw(tags, trees):
    figure, (left, right) = plt.subplots(1, 2, figsize=(8, 3), layout="constrained")
    left.plot([0, *ANSWERS], tags, marker="o")
    left.set(xlabel="Words asked about", ylabel="UPOS", title="The African five")
    n = len(ANNOTATED_WORDS)
    right.plot([0, *ANNOTATED_WORDS], trees[: n + 1], marker="o", label="review sentences")
    right.plot([0, *ANNOTATED_WORDS], [trees[0], *trees[n + 1 :]], marker="s", linestyle="--", label="At random")
    right.set(xlabel="Words in corrected sentences", ylabel="LAS", title="The ten")
    right.legend(frameon=False)
    figure.savefig(figure_path("speaker"), dpi=110)


def table(header, rows):
    mean = mean_row("Mean", rows)
    print_table(header, [*rows, mean])
    return mean[1:]


if __name__ == "__main__":
    warnings.simplefilter("ignore", ls.InputWarning)
    tags = table(["UPOS", "No answers", *(f"{n} words" for n in ANSWERS)], list(map(words, FIVE)))
    sizes = [f"{size:,} {how}" for how in ("chosen", "at random") for size in ANNOTATED_WORDS]
    draw(tags, table(["LAS", "None", *sizes], list(map(sentences, TEN))))
