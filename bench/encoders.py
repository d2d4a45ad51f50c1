"""The built-in `multilingual`, its students, and models trained on an encoder. It needs the `encoder` extra.

LANGUAGES="eu ta" runs only those. TEST_WORDS=12000 scores on a seeded sample of each test file. SPLIT=dev scores on
the dev files. VECTORS=FILE keeps the encoder's vectors between runs. Words are gold, and punctuation counts.
"""

import dbm
import os
import time
from contextlib import ExitStack
from copy import copy
from functools import cache

import numpy as np
from common import bitext_files, data_folder, figure_path, print_table, run_parts, sample, treebank, words_of
from sources import refuse_seen

import lingstruct as ls
from lingstruct.corpus import Labels
from lingstruct.encoder.encoder import DEFAULT_ENCODER
from lingstruct.evaluate import score

TEN = ["ar", "bg", "ca", "el", "eu", "hu", "it", "sv", "ta", "tr"]
AFRICAN = ["ha", "rw", "sw", "tw", "zu"]
WITH_FEATURES = ["bg", "el", "hu", "it", "sv", "tr"]
TREES = ["upos", "uas", "las"]
ROUTES = ["Bitext alone", "Linear student", "Encoder student", "multilingual"]
SPLIT = os.environ.get("SPLIT", "test")


def chosen(languages):
    return [it for it in os.environ.get("LANGUAGES", " ".join(languages)).split() if it in languages]


def sampled(corpus):
    return sample(corpus, int(os.environ.get("TEST_WORDS", corpus.n_words)))


@cache
def multilingual():
    return ls.load("multilingual")


def scores_of(model, gold, metrics=TREES):
    found = score(gold, model.annotate(words_of(gold)))
    return [found[metric].f1 if metric in found else np.nan for metric in metrics]


def entity_f1(model, path, types=("PER", "ORG", "LOC", "MISC")):
    def only_those(corpus):
        tags = corpus.entities
        kept = (frozenset(tag if tag[2:] in types else "O" for tag in names) for names in tags.values)
        return words_of(corpus).replace(entities=Labels.merged(tags.ids, kept))

    gold = sampled(ls.read(data_folder() / path / f"{SPLIT}.txt.gz"))
    return score(only_those(gold), only_those(model.annotate(words_of(gold))))["entities"].f1


def table(header, languages, measure):
    """Prints each language's row as soon as it is known, and returns the means."""
    print("|", " | ".join(["", *header]), "|\n|", " | ".join(["---"] * (len(header) + 1)), "|")

    def printed(name, row):
        print("|", " | ".join([name, *("" if np.isnan(it) else f"{it:.1f}" for it in row)]), "|", flush=True)
        return row

    means = np.ma.masked_invalid([printed(it, measure(it)) for it in chosen(languages)]).mean(axis=0)
    return printed("Mean", means.filled(np.nan).tolist())


def percentages(model, *tasks):
    """The weight of the model's one teacher."""
    [weights] = model.notes["report"]["teachers"].values()
    return [100 * weights[task]["weight"] for task in tasks]


def the_ten():
    def measure(language):
        refuse_seen(multilingual(), language)
        *trees, features = scores_of(multilingual(), sampled(treebank(language, SPLIT)), [*TREES, "feature_values"])
        return [*trees, features if language in WITH_FEATURES else np.nan]

    table(["UPOS", "UAS", "LAS", "Feature values"], TEN, measure)


def entities():
    """The entity head reads no tags, and no Spanish or Dutch data is behind it."""
    table(["Entity F1"], ["es", "nl"], lambda it: [entity_f1(multilingual(), f"ner/conll2002/{it}")])


def routes(language, files):
    """From the bitext alone, with the teacher too, and with the encoder kept."""
    models = [
        ls.bootstrap(files, language=language, **teaching)
        for teaching in ({}, {"teacher": multilingual()}, {"teacher": multilingual(), "student": "encoder"})
    ]
    for model in models:
        refuse_seen(model, language)
    return models


def taught(language):
    """For each of the `ROUTES`, its scores and its words a second; and the teacher's weights."""
    gold, models = sampled(treebank(language, SPLIT)), routes(language, bitext_files(language, "ntrex"))
    row = []
    for model in [*models, multilingual()]:
        timed = words_of(sample(gold, 1000) if model.encoder else gold)
        row += [*scores_of(model, gold), words_a_second(copy(model).set_params(n_threads=1).annotate, timed)]
    return [*row, *percentages(models[1], "tags", "trees")]


def students():
    """From NTREX. A run of all ten draws the chart."""
    header = [f"{name}: {it}" for name in ROUTES for it in ("UPOS", "UAS", "LAS", "words a second")]
    means = table([*header, "Weight for tags, %", "for trees"], TEN, taught)
    if chosen(TEN) == TEN:
        draw(np.reshape(means[: len(header)], (len(ROUTES), -1)))


def draw(means):
    import matplotlib.pyplot as plt

    figure, (accuracy, pace) = plt.subplots(1, 2, figsize=(8.4, 2.9), sharey=True, layout="constrained")
    places = np.arange(len(ROUTES))
    for column, name, shift, colour in (0, "UPOS", -0.19, "#9ecae1"), (2, "LAS", 0.19, "#2171b5"):
        bars = accuracy.barh(places + shift, means[:, column], 0.38, label=name, color=colour)
        accuracy.bar_label(bars, fmt=f"%.1f {name}", padding=3, fontsize=9)
    accuracy.set(yticks=places, yticklabels=ROUTES, xlim=(0, 112), xticks=range(0, 101, 20), xlabel="Accuracy, %")
    bars = pace.barh(places, means[:, 3], 0.5, color="#fd8d3c")
    pace.bar_label(bars, [f"{float(f'{it:.2g}'):,.0f}" for it in means[:, 3]], padding=3, fontsize=9)
    pace.set(xlabel="Words a second on one core", xlim=(0, 1.25 * means[:, 3].max()), xticks=[])
    pace.invert_yaxis()
    for axes in accuracy, pace:
        axes.spines[["top", "right"]].set_visible(False)
    figure.suptitle("Ten languages, with no annotation of theirs")
    figure.savefig(figure_path("students"), dpi=100)


def text_alone():
    """150,000 words of Swedish, and no bitext."""
    text = sample(ls.read(data_folder() / "mono/sv.txt.gz", format="lines", language="sv"), 150_000)
    model = ls.bootstrap(text=text, teacher=multilingual(), language="sv")
    table(["UPOS", "UAS", "LAS"], ["sv"], lambda it: scores_of(model, sampled(treebank(it, SPLIT))))


def african_scores(model, language):
    [tags] = scores_of(model, sampled(ls.read(data_folder() / "pos" / language / f"{SPLIT}.txt.gz")), ["upos"])
    return [tags, entity_f1(model, f"ner/masakhaner/{language}", ("PER", "ORG", "LOC"))]


def african():
    """From NTREX, or for Twi, which it lacks, from MAFAND. BITEXT=* uses both."""

    def measure(language):
        files = bitext_files(language, os.environ.get("BITEXT", "mafand" if language == "tw" else "ntrex"))
        models = routes(language, files)
        scores = [it for model in models for it in african_scores(model, language)]
        return [*scores, *percentages(models[1], "tags", "trees", "entities")]

    header = [f"{name}: {it}" for name in ROUTES[:3] for it in ("UPOS", "F1")]
    table([*header, "Weight for tags, %", "for trees", "for entities"], AFRICAN, measure)


def french_source():
    """PAIRS=1500 uses only the first so many."""

    def measure(language):
        folder = data_folder() / "bitext" / f"fr-{language}" / "mafand"
        bitext = ls.read_bitext(folder / "fr.txt.gz", folder / f"{language}.txt.gz", target_language=language)
        bitext = bitext.select(np.arange(len(bitext))[: int(os.environ.get("PAIRS", len(bitext)))])
        return african_scores(ls.bootstrap(bitext, source="multilingual", language=language), language)

    table(["UPOS", "Entity F1"], ["bm", "fon"], measure)


def supervised():
    """The tagger and the parser of `train pipeline --warm-start multilingual`."""

    def trained(corpus):
        model = ls.load("multilingual").set_params(tagger__warm_start=True, parser__warm_start=True)
        return model.set_params(morphology=None, entities=None).fit(corpus)

    def measure(language):
        whole, gold = treebank(language), sampled(treebank(language, SPLIT))
        few = whole.select(np.sort(np.random.default_rng(0).permutation(len(whole))[:200]))
        return [it for corpus in (few, whole) for it in scores_of(trained(corpus), gold)]

    table([f"{name}: {metric.upper()}" for name in ("200 sentences", "All") for metric in TREES], ["hu", "tr"], measure)


def words_a_second(function, corpus):
    """Of CPU time, after a first call that loads whatever is needed."""
    function(corpus.select(np.arange(8)))
    start = time.process_time()
    with ls.remember_vectors({}):
        function(corpus)
    return corpus.n_words / (time.process_time() - start)


def stock_encoder():
    """All 12 layers in float32, by transformers alone, on batches of sentences sorted by length."""
    import torch
    import transformers

    torch.set_num_threads(1)
    tokenizer = transformers.AutoTokenizer.from_pretrained(DEFAULT_ENCODER)
    network = transformers.AutoModel.from_pretrained(DEFAULT_ENCODER, add_pooling_layer=False)

    @torch.inference_mode()
    def encode(corpus):
        texts = sorted(map(" ".join, corpus.sentences()), key=lambda text: len(tokenizer.tokenize(text)))
        for start in range(0, len(texts), 16):
            network(**tokenizer(texts[start : start + 16], padding=True, return_tensors="pt"))

    return encode


def speed():
    """On 4,000 Swedish words and one thread. Ours includes every head; the peer only encodes."""
    gold = sample(treebank("sv", "dev"), 4000)
    text = words_of(gold)
    stock = words_a_second(stock_encoder(), text)
    rows = [["transformers, float32", round(stock), 1.0, "", "", ""]]
    for precision in "float32", "bfloat16", "int8":
        model, found = ls.load("multilingual", n_threads=1).set_params(encoder__precision=precision), []
        ours = words_a_second(lambda it: found.append(model.annotate(it)), text)  # noqa: B023
        scores = score(gold, found[-1])
        rows.append([f"multilingual, {precision}", round(ours), ours / stock, *(scores[it].f1 for it in TREES)])
    print_table(["", "Words a second", "Ratio", "UPOS", "UAS", "LAS"], rows)


if __name__ == "__main__":
    with ExitStack() as stack:
        memory = stack.enter_context(dbm.open(os.environ["VECTORS"], "c")) if "VECTORS" in os.environ else None
        stack.enter_context(ls.remember_vectors(memory))
        run_parts(__doc__, the_ten, entities, students, text_alone, african, french_source, supervised, speed)
