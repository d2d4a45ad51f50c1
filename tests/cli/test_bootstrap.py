import json
from pathlib import Path

import numpy as np
import pytest
from commands import BITEXT, EXAMPLES, conllu, file, refusal, run, text_of
from toy import heads_of, tags_of

import lingstruct as ls

DICTIONARY = "--dictionary", EXAMPLES / "sv.tsv"
SWEDISH = text_of(EXAMPLES / "sv.txt").splitlines()
SENTENCE, TAGS = "Jag har en stor hund.", ["PRON", "VERB", "DET", "ADJ", "NOUN", "PUNCT"]


def annotated(model, text=SENTENCE):
    return ls.load(model).annotate(ls.Corpus.from_text(text))


def test_the_example_gives_a_tagger_and_a_parser(swedish):
    found = annotated(swedish)
    assert (tags_of(found), heads_of(found)) == ([TAGS], [[2, 0, 5, 5, 2, 2]])
    assert found.deprels.strings().tolist() == ["nsubj", "root", "det", "amod", "obj", "punct"]
    files = {record.get("file") for record in json.loads(run("info", swedish, "--json").stdout)["trained_on"]}
    assert {"sv.txt", "train.conllu.gz"} <= files


def test_the_report_counts_skipped_pairs():
    target = file("sv.txt", "\n".join(["", *SWEDISH[1:]]))
    report = run("bootstrap", *BITEXT[:2], target, *DICTIONARY, "-o", "model").stderr
    assert "1 with an empty side" in report
    assert "Tokens projected" in report
    assert "Dictionary coverage" in report
    assert "Warning" not in report


@pytest.mark.parametrize(
    "options",
    [BITEXT, (*BITEXT, "--source", "en"), (*BITEXT, *BITEXT), ("--text", EXAMPLES / "sv.txt", *DICTIONARY)],
    ids=["no dictionary", "no universal parser", "two bitexts", "no bitext"],
)
def test_whatever_the_user_has_is_enough(options):
    run("bootstrap", *options, "-o", "model")
    assert np.sum(np.array(tags_of(annotated("model"))) == TAGS) >= 4


def test_the_links_of_another_aligner_are_used():
    run("align", *BITEXT[1:], "--words", "pairs", "-o", "links")
    run("bootstrap", "--pairs", "pairs", "--links", "links", "-o", "model")
    assert tags_of(annotated("model"))[0][-2:] == TAGS[-2:]
    assert "links for 2" in refusal("bootstrap", *BITEXT, "--links", file("few", "0-0\n0-0\n"), "-o", "other")


def test_annotation_teaches_tags_and_contractions():
    rows = "1 Jag PRON 2 nsubj\n2 bor VERB 0 root\n3-4 ihuset _ _ _\n3 i PART 2 compound\n4 huset _ _ _\n"
    run("bootstrap", *BITEXT, "--annotated", file("some.conllu", conllu(rows) * 10), "-o", "model")
    found = annotated("model", "Jag bor ihuset")
    assert (found.forms.tolist()[2], tags_of(found)[0][2]) == ("i", "PART")


def test_the_word_order_is_stated_or_else_annotated_or_else_read_from_the_translations():
    def order(*options):
        report = run("bootstrap", *BITEXT, *options, "-o", "model").stderr
        return set(next(line for line in report.splitlines() if line.startswith("Word order: "))[12:].split(", "))

    rows = "1 Flickan NOUN 4 nsubj\n2 hund NOUN 4 obj\n3 stor ADJ 2 amod\n4 har VERB 0 root\n"
    assert {"SVO", "Prepositions"} <= order()
    stated = order("--annotated", file("some.conllu", conllu(rows) * 10), "--typology", "adjective-noun, postpositions")
    assert {"SOV", "Postpositions", "Adjective-Noun"} <= stated


def test_a_dictionary_of_another_language_gets_a_warning():
    result = run("bootstrap", *BITEXT, "--dictionary", file("de.tsv", "Hund\tNOUN\nund\tCCONJ\n"), "-o", "model")
    assert "Warning: the dictionary lists only" in result.stderr


def test_a_shifted_bitext_gets_a_warning():
    shifted = file("sv.txt", "\n".join(SWEDISH[:150] + SWEDISH[151:] + SWEDISH[150:151]))
    assert "look misaligned around lines" in run("bootstrap", *BITEXT[:2], shifted, "-o", "model").stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ((*BITEXT[:2], "short.txt"), "short.txt has 1"),
        ((*BITEXT[:2], "missing.txt"), "missing.txt: No such file"),
        ((*BITEXT, "--dictionary", "short.txt"), "short.txt, line 1"),
        ((*BITEXT, "--source", "short.txt"), "short.txt: is damaged"),
        (DICTIONARY, "bitext"),
        ((*BITEXT, "--typology", "SVV"), "cannot read 'SVV' as typology"),
        ((*BITEXT, "--typology", "SOV", "--source", "en"), "universal parser, which was left out"),
    ],
)
def test_bad_input(options, message):
    file("short.txt", "Hej.\n")
    assert message in refusal("bootstrap", *options, "-o", "model")


def test_review_lists_a_word_that_the_dictionary_has_wrong(swedish):
    wrong = file("wrong.tsv", "och\tNOUN\nhund\tNOUN\n")
    listed = json.loads(run("review", "words", swedish, EXAMPLES / "sv.txt", "--dictionary", wrong, "--json").stdout)
    assert next(it for it in listed if it["word"] == "och")["dictionary"] == ["NOUN"]
    assert "hund" not in [it["word"] for it in listed]
    gold = file("gold.conllu", conllu("1 hund NOUN _ _\n2 och CCONJ _ _"))
    report = json.loads(run("review", "pruning", swedish, gold, "--dictionary", wrong, "--json").stdout)
    assert (report["pruning_accuracy"]["0"], report["errors_by_tag"]) == (50, {"CCONJ": 1})


def test_swapped_sides_are_refused():
    assert "sides look swapped" in refusal("bootstrap", "--bitext", BITEXT[2], BITEXT[1], "-o", "model")
    assert "sides look swapped" in refusal("bootstrap", *BITEXT, "--bitext", BITEXT[2], BITEXT[1], "-o", "model")


def test_a_source_side_that_the_source_model_cannot_read_gets_a_warning():
    result = run("bootstrap", "--bitext", BITEXT[2], BITEXT[2], "-o", "model")
    assert "does not look like the source model's language" in result.stderr


def test_mistyped_relations_are_refused_with_their_places():
    rows = "1 Jag PRON 2 nsbuj\n2 har VERB 0 root\n3 min PRON 4 nmod:poss\n4 hund NOUN 2 dobj\n"
    message = refusal("bootstrap", *BITEXT, "--annotated", file("typo.conllu", conllu(rows)), "-o", "model")
    assert "'nsbuj' of word 1 in sentence 1 (is it nsubj?)" in message
    assert "'dobj' of word 4 in sentence 1 (is it obj?)" in message
    assert "nmod" not in message


@pytest.mark.parametrize("name", ["names.conllu", "names.iob"])
def test_corrected_entities_are_learnt(name):
    words, tags = ["Jag", "har", "en", "hund", "i", "Lund"], ["O", "O", "O", "B-ANIMAL", "O", "B-ORG"]
    ls.write(ls.Corpus.from_sentences([words], entities=[tags]), name)
    run("bootstrap", *BITEXT, "--annotated", name, "-o", "model")
    assert annotated("model", " ".join(words)).entities.strings().tolist() == tags


def test_a_model_holds_no_rare_words_and_none_in_the_order_of_the_text():
    secret = "Patient Zebulon Quaxworth har diabetes. Han bor hos Ysolde Quaxworth och mejlar zq1957@example.org.\n"
    source = file("en.txt", text_of(EXAMPLES / "en.txt") + "I have met Xanthippe.\nShe has met Xanthippe.\n")
    target = file("sv.txt", "\n".join([*SWEDISH, "Jag har träffat Xanthippe.", "Hon har träffat Xanthippe.\n"]))
    run("bootstrap", "--bitext", source, target, "--text", file("private.txt", secret * 20), "-o", "model")
    saved = Path("model").read_bytes().lower()
    assert not [word for word in (b"zebulon", b"quaxworth", b"diabetes", b"zq1957", b"xanthippe") if word in saved]
    model = ls.load("model")
    assert all(list(model.notes[name]) == sorted(model.notes[name]) for name in ("projected_tags", "translations"))
    for table in model.entities.lexicons_.values():  # a file groups the words that have one value
        first_of = {table[word]: word for word in sorted(table, reverse=True)}
        assert list(table) in (sorted(table), sorted(table, key=lambda word: (first_of[table[word]], word)))
    assert model.notes["translations"]["och"][0] == "and"
