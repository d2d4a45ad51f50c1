import numpy as np
import pytest
from commands import file, refusal, run, scores
from toy import treebank

import lingstruct as ls
from lingstruct.evaluate import score
from lingstruct.transfer.adaptation import likely_arcs
from lingstruct.transfer.word_order import estimate_typology


def backwards(corpus):
    lengths = corpus.lengths.repeat(corpus.lengths)
    columns = {
        "upos": corpus.upos.tolist(),
        "deprels": corpus.deprels.tolist(),
        "heads": np.where(corpus.heads, lengths + 1 - corpus.heads, 0).tolist(),
    }
    flipped = {name: [row[::-1] for row in corpus.split(values)] for name, values in columns.items()}
    return ls.Corpus.from_sentences([words[::-1] for words in corpus.sentences()], **flipped)


SOURCES = {"aa": treebank(150), "bb": backwards(treebank(150, seed=1))}
TARGET = backwards(treebank(80, seed=2))


def tags_only(corpus):
    return ls.Corpus.from_forms(corpus.forms, corpus.offsets).replace(upos=corpus.upos)


def test_word_order_is_read_from_tags():
    ahead, back = (estimate_typology(tags_only(corpus), ls.Typology()) for corpus in SOURCES.values())
    assert (ahead.adposition, ahead.adjective) == ("Prepositions", "Adjective-Noun")
    assert (back.adposition, back.adjective) == ("Postpositions", "Noun-Adjective")


@pytest.mark.parametrize("features", ["mixture", "share", "similar", "family"])
def test_the_source_with_the_same_word_order_counts(features):
    parser = ls.UniversalParser(features=features).fit(SOURCES)
    assert score(TARGET, parser.annotate(tags_only(TARGET)))["uas"].f1 > 95


def test_a_language_without_kin_is_parsed_with_the_shared_features():
    ls.UniversalParser(features="family").fit(SOURCES).save("family")
    parsers, alone = (ls.load("family"), ls.UniversalParser(features="share").fit(SOURCES)), ls.Typology(family="own")
    np.testing.assert_array_equal(*(parser.for_text(TARGET, alone).arc_scores(TARGET) for parser in parsers))


def test_a_set_of_likely_heads_is_the_smallest_with_enough_mass():
    corpus = ls.Corpus.from_sentences([list("abc")])
    marginals = np.array([[0, 0.5, 0.1, 0.3], [0, 0, 0.8, 0.45], [0, 0.3, 0, 0.25], [0, 0.2, 0.1, 0]])
    allowed = likely_arcs(corpus, marginals.ravel(), 0.7, [corpus.replace(heads=np.array([-1, 3, -1]))])
    assert [np.flatnonzero(heads).tolist() for heads in allowed.reshape(4, 4).T[1:]] == [[0, 2], [1, 3], [0, 1]]


def test_adapting_reads_no_heads_of_the_target():
    base = ls.UniversalParser().fit(SOURCES)
    blind, sighted = (ls.adapt(base, text).weights_["arcs"] for text in (tags_only(TARGET), TARGET))
    np.testing.assert_array_equal(blind, sighted)


@pytest.fixture
def files():
    for name, corpus in {**SOURCES, "gold": TARGET, "tagged": tags_only(TARGET)}.items():
        ls.write(corpus, f"{name}.conllu")
    return "aa.conllu", "bb.conllu"


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--adapt", "published", "--voice", "generative"],
        ["--adapt", "viterbi", "--voice", "gold.conllu"],
        ["--adapt", "none", "--features", "family", "--typology", "postpositions"],
    ],
)
def test_the_transfer_command(files, options):
    assert "Postpositions" in run("transfer", *files, "--target", "tagged.conllu", *options, "-o", "model").stderr
    run("annotate", "model", "tagged.conllu", "-o", "found.conllu")
    assert scores("gold.conllu", "found.conllu")["las"] > 85
    assert {record.get("language") for record in ls.load("model").trained_on_} >= {"aa", "bb"}


def test_a_target_without_tags_is_sent_to_bootstrap(files):
    assert "bootstrap" in refusal("transfer", *files, "--target", file("raw.txt", "No tags."), "-o", "model")
    assert "bootstrap" in refusal("annotate", "universal", "raw.txt")


def test_the_built_in_parser_on_a_language_it_has_not_seen(data):
    parser, gold = ls.load("universal"), ls.read(data / "ud/it/dev.conllu.gz")
    assert "it" not in {record["language"] for record in parser.trained_on_}
    assert score(gold, parser.annotate(tags_only(gold)), punctuation=False)["uas"].f1 > 85
