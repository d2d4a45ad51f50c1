"""Small models of every kind. Run this file to save those that the current format version lacks."""

import json
from pathlib import Path

import inflected
import toy

import lingstruct as ls
from lingstruct.runtime.storage import FORMAT_VERSION
from lingstruct.transfer.projection import Projection

FOLDER = Path(__file__).parent / "saved"
BITEXT = ls.Bitext.from_sentences(
    [["old", "dog"], ["old", "bird"], ["small", "dog"]] * 3, [["ka", "mo"], ["ti", "mo"], ["ka", "su"]] * 3
)


def build():
    treebank, small = toy.treebank(12), {"epochs": 3, "hash_bits": 8}
    clusters = ls.cluster(toy.treebank(50), n_classes=4)
    dictionary = ls.TagDictionary({"dog": "NOUN"})
    texts, ratings, labels = toy.reviews(20)
    few = {"templates": ["lower", "cluster[1]", "shape"], "clusters": clusters}
    tagger = ls.Tagger(dictionary=dictionary, **few).fit(treebank)
    parser = ls.GraphParser(**small).fit(treebank).prune(0.3)
    entities = ls.EntityRecognizer(**few).fit(*toy.with_names(12))
    sentiment = ls.SentimentModel(method="cascaded", polarity=ls.PolarityLexicon({"great": 1}))
    segmenter = ls.Segmenter(contractions=ls.Contractions({"ab": "a b"}))
    classifier = ls.SentenceClassifier("someone/some-classifier")
    classifier.fingerprint_ = "0" * 64  # so that saving it needs no transformer
    encoder = ls.Encoder("someone/some-encoder")
    encoder.fingerprint_ = "0" * 64
    neural = {"hidden": 4, "epochs": 30, "learning_rate": 0.5}
    return {
        "aligner": ls.Aligner().fit(BITEXT),
        "encoder": encoder,
        "evidence-model": ls.load("evidence"),
        "feature-classifier": ls.FeatureClassifier(**neural).fit(with_vectors(inflected.treebank(12))),
        "neural-parser": ls.GraphParser(hash_bits=8, templates=["direction"], **neural).fit(with_vectors(treebank)),
        "sentence-classifier": classifier,
        "segmenter": segmenter,
        "tagger": tagger,
        "morphologizer": ls.Morphologizer(with_upos=True, epochs=3).fit(inflected.treebank(12)),
        "lemmatizer": ls.Lemmatizer().fit(inflected.treebank(12)),
        "hmm-tagger": ls.HMMTagger().fit(treebank),
        "graph-parser": parser,
        "arc-eager-parser": ls.ArcEagerParser(**small).fit(treebank),
        "ensemble-parser": ls.EnsembleParser(**small).fit(treebank).prune(0.1),
        "entity-recognizer": entities,
        "generative-parser": ls.GenerativeParser().fit({"aa": treebank}),
        "universal-parser": ls.UniversalParser(epochs=1).fit({"aa": treebank}),
        "sentiment-model": sentiment.fit(texts, ratings, labels=labels[:5] + [None] * 15),
        "pipeline": ls.Pipeline(segmenter=segmenter, tagger=tagger, parser=parser, entities=entities),
    }


def with_vectors(corpus):
    """Stand-ins for an encoder's."""
    return corpus.replace(vectors=[[len(form), ord(form[0]), ord(form[-1])] for form in corpus.forms.tolist()])


def answers(model):
    """What a model makes of a few sentences, as JSON values."""
    if isinstance(model, ls.SentenceClassifier | ls.Encoder):
        return [model.name, model.fingerprint_]
    if isinstance(model, ls.Aligner):
        links = model.align(BITEXT)
        return [links.offsets.tolist(), links.source.tolist(), links.target.tolist()]
    if isinstance(model, ls.EvidenceModel):
        text = ls.Corpus.from_sentences([["The", "dog", "met", "12", "Kamos", "."]])
        evidence = model.tags(Projection.unlinked(text), ls.TagDictionary({"the": "DET", "met": "VERB"}))
        return [evidence.labels[best] for best in evidence.log_likelihoods.argmax(axis=1)]
    if isinstance(model, ls.SentimentModel):
        return model.predict([["The dog is great.", "The boat is awful.", "It is blue."]])
    if isinstance(model, ls.Segmenter):
        return [[word.text for word in it.words] for it in model("The dog sees ab bird. It's old.").sentences]
    words = ["the", "old", "dog", "sees", "a", "bird", "in", "Kamo", "."]
    tags = ["DET", "ADJ", "NOUN", "VERB", "DET", "NOUN", "ADP", "NOUN", "PUNCT"]
    found = model.annotate(with_vectors(ls.Corpus.from_sentences([words], upos=[tags])))
    if isinstance(model, ls.FeatureClassifier | ls.Morphologizer | ls.Lemmatizer):
        return [found.layer(name).strings().tolist() for name in model.writes]
    return [found.heads.tolist(), *(it.strings().tolist() for it in (found.upos, found.deprels, found.entities))]


if __name__ == "__main__":
    (FOLDER / str(FORMAT_VERSION)).mkdir(exist_ok=True)
    for name, model in build().items():
        if not (path := FOLDER / str(FORMAT_VERSION) / f"{name}.lstr").exists():
            model.save(path, quantize=name in ("pipeline", "evidence-model"))
            path.with_suffix(".json").write_text(json.dumps(answers(ls.load(path))) + "\n")
