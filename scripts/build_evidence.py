"""Rebuilds the built-in model `evidence`, from openly licensed data only. Training it needs torch; using it does not.

LINGSTRUCT_DATA=... python scripts/build_evidence.py

Each language's own tagger and parser annotate its side of NTREX. Two networks then learn to guess those tags and
relations from what `bootstrap` would have, under the conditions that users bring: with a dictionary or none, from
English or another language, from many pairs, few or none.
"""

import warnings
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from open_treebanks import DATA, LICENCE, TREEBANKS, treebank

import lingstruct as ls
from lingstruct.corpus import Labels
from lingstruct.corpus.tagsets import RELATIONS, UPOS, to_coarse, to_upos
from lingstruct.transfer.arc_order import order_in_translations
from lingstruct.transfer.evidence.network import Network, gather, one_hot, sums
from lingstruct.transfer.evidence.relation_features import relation_features
from lingstruct.transfer.evidence.tag_features import TagFeatures
from lingstruct.transfer.projection import Projection, universal_relations

OUTPUT = Path(__file__).parents[1] / "lingstruct" / "pipeline" / "pretrained" / "evidence.lstr"
NTREX = "NTREX (Federmann, Kocmi, Xin)"

# The treebank of Kazakh is too small to teach, and NTREX has no Erzya or Naija.
LANGUAGES = [language for language in TREEBANKS if language not in ("en", "kk", "myv", "pcm")]
OTHER_SOURCES = ["fr", "ru", "fa"]
# Each language's relations are guessed with the help of a universal parser that has seen none of its family.
FOLDS = [
    ["af", "fo", "is", "cs", "ru", "sl", "lt", "ko", "ug", "zh"],
    ["fr", "ro", "cy", "hy", "fa", "mr", "mt", "ja", "th", "ka"],
]
KIN = {"da": "af", "de": "af", "nl": "af", "es": "fr", "pt": "fr"}

CLOSED = [UPOS.index(tag) for tag in ("ADP", "AUX", "CCONJ", "DET", "PART", "PRON", "SCONJ")]
INFLECTED = [UPOS.index(tag) for tag in ("ADJ", "NOUN", "VERB")]
SELDOM_LISTED = [UPOS.index(tag) for tag in ("PROPN", "PUNCT", "SYM", "X")]
LONGEST = 60  # words in a sentence
BATCH = 512

warnings.filterwarnings("ignore", ".* heads are left out of training", ls.InputWarning)


class Examples(NamedTuple):
    features: np.ndarray
    probabilities: np.ndarray


def sample(corpus, n_words):
    order = np.random.default_rng(0).permutation(np.flatnonzero(corpus.lengths <= LONGEST))
    return corpus.select(order[np.cumsum(corpus.lengths[order]) <= n_words])


@cache
def expert(language):
    """The language's own models."""
    gold = treebank(language)
    parser = ls.GraphParser(epochs=3, hash_bits=20, min_risk=True).fit(sample(gold, 20_000))
    segmenter = ls.Segmenter(language=language).fit(gold.select(np.flatnonzero(gold.offsets[1:] < 15_000)))
    return ls.Pipeline(segmenter=segmenter, tagger=ls.Tagger(epochs=6).fit(sample(gold, 60_000)), parser=parser)


@cache
def news(language):
    """One side of NTREX, annotated."""
    if language == "en":
        model, path = ls.load("en"), DATA / "bitext/en-fr/ntrex/en.txt.gz"
    else:
        model, path = expert(language), DATA / f"bitext/en-{language}/ntrex/{language}.txt.gz"
    text = model.segmenter.resegment(ls.read(path, format="lines", language=language))
    return model.annotate(ls.Corpus.from_forms(text.forms, text.offsets))


@cache
def projection(source, language, n_pairs=None, parsed=True):
    """Its target keeps the expert's annotation, which no feature reads."""
    bitext = ls.Bitext(news(source), news(language))
    usable = np.flatnonzero((bitext.target.lengths <= LONGEST) & ls.Aligner.alignable(bitext))
    bitext = bitext.select(usable[:n_pairs])
    if not parsed:
        bitext = ls.Bitext(bitext.source.replace(heads=None, deprels=None), bitext.target)
    return ls.project(bitext)


def tag_marginals(language, text):
    marginals, labels = expert(language).tagger.label_marginals(text)
    return marginals @ one_hot(np.array([UPOS.index(label) for label in labels]), len(UPOS))


def simulated_dictionary(language, text, rng):
    """Each word's entry in a dictionary with the gaps and the disagreements with UD that real ones have."""
    types = text.lowered
    counts, totals = types.counts(), sums(tag_marginals(language, text), types.ids, len(types.values))
    tags = totals >= np.minimum(0.15 * counts[:, None], totals.max(axis=1, keepdims=True))
    # Another tradition's tag for a word is one that the language's ambiguous words have beside its own.
    rivals = (tags.T * np.sqrt(counts)) @ tags + 0.1
    np.fill_diagonal(rivals, 0)
    best = totals.argmax(axis=1)
    rival = one_hot((np.log(rivals + 1e-9)[best] + rng.gumbel(size=tags.shape)).argmax(axis=1), len(UPOS)) > 0
    noise, chance = rng.uniform(0.5, 1.5) * np.where(np.isin(best, CLOSED), 0.15, 0.04), rng.random(len(tags))
    tags[chance < noise] = False
    tags |= rival & (chance < 2 * noise + 0.05 * np.log1p(counts))[:, None]

    coverage = 1 - (1 - rng.choice([0.02, 0.2, 0.4, 0.6, 0.8, 0.9])) ** np.sqrt(counts)
    coverage[np.isin(best, SELDOM_LISTED)] *= rng.choice([0.05, 0.3, 0.8])
    style = rng.choice(["UPOS", "coarse", "inflections"], p=[0.4, 0.4, 0.2])
    if style == "inflections":
        tags[:, UPOS.index("VERB")] |= tags[:, UPOS.index("AUX")]
        tags &= np.isin(np.arange(len(UPOS)), INFLECTED)
        coverage *= 0.6
    entries = Labels.from_mask(tags & (rng.random(len(tags)) < coverage)[:, None], UPOS).take(types.ids)
    return to_upos(to_coarse(entries)) if style == "coarse" else entries


def conditions(language):
    """English with all pairs; and another source with fewer, sometimes without its trees."""
    rng = np.random.default_rng(list(language.encode()))
    source = str(rng.choice([it for it in OTHER_SOURCES if it != language]))
    return projection("en", language), projection(source, language, int(rng.integers(200, 900)), rng.random() < 0.7)


@cache
def tag_examples(language):
    rng, (whole, other), examples = np.random.default_rng(list(language.encode())), conditions(language), []
    alone = Projection.unlinked(whole.target)
    for linked, with_dictionary, n_words in [
        (whole, False, 9000),
        (whole, True, 4000),
        (other, rng.random() < 0.4, 3000),
        (alone, True, 2500),
    ]:
        text = linked.target
        listed = simulated_dictionary(language, text, rng) if with_dictionary else Labels.unknown(text.n_words)
        words = rng.permutation(text.n_words)[:n_words]
        features = gather(TagFeatures(linked, listed).blocks(), words)
        examples.append(Examples(features.astype(np.float16), tag_marginals(language, text)[words]))
    return joined(examples)


@cache
def universal_for(fold, without):
    others = [it for it in FOLDS[1 - fold] if it not in without] + ["en", "kk", "myv"]
    return ls.UniversalParser(max_words=12_000).fit({language: treebank(language) for language in others})


def bootstrapped_tagger(language, model):
    linked = projection("en", language)
    return ls.Tagger(epochs=1, learning_rate=0.1, dropout=0.4).fit(linked.target, model.tags(linked))


def relation_examples(language, model, without):
    """The arcs on which the projected tree agrees with the expert's."""
    rng, (whole, other), examples = np.random.default_rng(list(language.encode())), conditions(language), []
    tagger = bootstrapped_tagger(language, model)
    universal = universal_for(int(KIN.get(language, language) in FOLDS[1]), without)
    half = whole.select(np.arange(len(whole.target) // 2))
    for linked, helped, n_words in [
        (half, True, 8000),
        (other, rng.random() < 0.5 or not other.source.has("heads"), 3000),
        (Projection.unlinked(other.target.select(np.arange(100))), True, 1000),
    ]:
        text = linked.target
        tagged = tagger.annotate(text).replace(heads=None, deprels=None)
        parser = universal.for_text(tagged, order_in_translations(linked)) if helped else None
        parsed, relations = ls.project_trees(linked, tagged, parser).parsed, universal_relations(text)
        words = rng.permutation(np.flatnonzero((parsed.heads == text.heads) & (text.heads > 0) & (relations >= 0)))
        features = gather(relation_features(linked, parsed, parser), words[:n_words])
        examples.append(Examples(features.astype(np.float16), one_hot(relations[words[:n_words]], len(RELATIONS))))
    return joined(examples)


def joined(examples):
    return Examples(*map(np.concatenate, zip(*examples, strict=True)))


def train(examples, hidden, epochs=3, dropout=0.25):
    torch.manual_seed(0)
    features, probabilities = map(torch.from_numpy, examples)
    layers = [torch.nn.Linear(features.shape[1], hidden), torch.nn.Linear(hidden, probabilities.shape[1])]
    network, n_steps = torch.nn.Sequential(layers[0], torch.nn.ReLU(), layers[1]), epochs * len(features) // BATCH
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, n_steps, pct_start=0.1, cycle_momentum=False)
    # Drawing a mask for each step would take longer than the step.
    masks = torch.nn.functional.dropout(torch.ones(9 * BATCH, features.shape[1]), dropout)
    for start in torch.randint(8 * BATCH, (n_steps,)).tolist():
        batch = torch.randint(len(features), (BATCH,))
        scores = network(features[batch].float() * masks[start : start + BATCH])
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(scores, probabilities[batch]).backward()
        optimizer.step()
        schedule.step()
    return Network([torch.vstack([layer.weight.T, layer.bias]).detach().numpy() for layer in layers])


def evidence(without=()):
    """A benchmark leaves out the languages on which it scores."""
    if set(without) & set(OTHER_SOURCES):
        raise ValueError(f"{OTHER_SOURCES} are sources for the other languages, and cannot be left out")
    languages = [language for language in LANGUAGES if language not in without]
    examples = joined(map(tag_examples, languages))
    tags, prior = train(examples, 128), examples.probabilities.mean(axis=0) + np.float32(0.003)
    tags_only = ls.EvidenceModel.of(tags, prior, Network([]), [])
    examples = joined(relation_examples(it, tags_only, tuple(without)) for it in languages)
    used = [it for it in TREEBANKS if it not in (*without, "pcm")]
    records = [dict(origin) for language in used for origin in treebank(language).origins]
    credit = {it: TREEBANKS[it] for it in used} | {"translations": NTREX}
    model = ls.EvidenceModel.of(tags, prior, train(examples, 96), records)
    return model.set_params(notes={"licence": LICENCE, "credit": credit})


if __name__ == "__main__":
    evidence().save(OUTPUT, quantize=True)
