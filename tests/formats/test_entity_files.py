import json

import pytest
from commands import file, text_of
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics.sequence_labeling import get_entities

import lingstruct as ls
from lingstruct.corpus import Labels
from lingstruct.corpus.spans import SCHEMES, Spans, convert

WORDS, TAGS = [["Ann", "Lee", "#", "_"], ["in", "New York"]], ["B-PER", "I-PER", "O", "O", "O", "B-LOC"]
SPACED = "-DOCSTART- O\n\nAnn I-PER\nLee I-PER\n# O\n_ O\n\n-DOCSTART- O\nin O\nNew York I-LOC\n"


def tags(corpus):
    return corpus.entities.strings().tolist()


@pytest.mark.parametrize(
    "content",
    [
        SPACED,
        "\ufeff" + SPACED.replace("\n", "\r\n"),
        "word\ttag\nAnn\tB-PER\nLee\tE-PER\n#\tO\n_\tO\n\t\n\nin\tO\nNew York\tS-LOC",
        "Ann N B-NP B-PER\nLee N I-NP I-PER\n# S O O\n_ S O O\n\nin P B-PP O\nNew York N B-NP B-LOC\n\n",
        "# a\n1\tAnn\tB-PER\tO\n2\tLee\tI-PER\tB-LOC\n3\t#\tO\tO\n4\t_\tO\tO\n\n1\tin\tO\tO\n2\tNew York\tB-LOC\tO\n",
    ],
)
def test_every_layout_gives_the_same_entities(content):
    corpus = ls.read(file("a.txt", content))
    assert (corpus.sentences(), tags(corpus)) == (WORDS, TAGS)


def test_a_file_is_written_back_in_its_own_scheme():
    corpus = ls.read(file("a.txt", SPACED))
    assert corpus.documents.tolist() == [0, 1, 2]
    ls.write(corpus.replace(entities=Labels.from_labels(["B-PER", "B-PER", "O", "O", "O", "O"])), "b.txt")
    assert text_of("b.txt").rstrip() == SPACED.replace("Lee I", "Lee B").replace("I-LOC", "O").rstrip()


def test_a_short_line_is_named():
    with pytest.raises(ls.InputError, match="line 3: expected 2 columns"):
        ls.read(file("a.iob", "a O\nb O\nc\nd O\n"))


def test_prose_with_the_word_o_is_not_taken_for_columns():
    assert ls.read(file("a.txt", "Ele leu O Guarani ontem\n")).n_words == 5


@given(st.lists(st.sampled_from(["O", "B-A", "I-A", "B-B", "I-B"]), min_size=1), st.sampled_from([*SCHEMES]))
def test_every_scheme_holds_the_entities_that_seqeval_finds(given_tags, scheme):
    corpus = ls.Corpus.from_sentences([["w"] * len(given_tags)], entities=[given_tags])
    spans = Spans.from_tags(convert(corpus.entities, corpus.offsets, scheme), corpus.offsets)
    assert list(zip(spans.types.tolist(), spans.starts, spans.ends - 1, strict=True)) == get_entities(given_tags)


@pytest.mark.parametrize(
    "record",
    [
        {"text": "Å 🙂 Ann Lee's", "label": [[4, 11, "PER"]]},
        {"text": "Å 🙂 Ann Lee's", "spans": [{"start": 4, "end": 11, "label": "PER"}]},
        {"text": "Å 🙂 Ann Lee's", "entities": [{"label": "PER", "start_offset": 4, "end_offset": 11}]},
    ],
)
def test_character_offsets_become_tags_and_come_back(record):
    corpus = ls.read(file("a.jsonl", json.dumps(record)))
    assert tags(corpus) == ["O", "O", "B-PER", "I-PER", "O"]
    ls.write(corpus.replace(entities=corpus.entities), "b.jsonl")
    assert json.loads(text_of("b.jsonl")) == record


def test_an_offset_past_the_text_names_its_line():
    with pytest.raises(ls.InputError, match="line 2: the span 0-9"):
        ls.read(file("a.jsonl", '{"text": "a"}\n{"text": "b", "label": [[0, 9, "X"]]}'))


def test_all_published_layouts_are_read(data):
    paths = [*(data / "ner").rglob("test.*.gz"), data / "ner/wikigold/wikigold.txt.gz"]
    assert len(paths) > 10
    for path in paths:
        corpus = ls.read(path)
        assert {"O", "B-PER", "B-LOC"} <= set(corpus.entities.names()), path
        assert corpus.forms.test(str.isdigit).mean() < 0.1, path


@pytest.mark.parametrize("content", ["Ann;B-PER\nsings;O\n", '"Ann"\t"B-PER"\n"sings"\t"O"\n'])
def test_a_spreadsheet_export_is_not_misread(content):
    with pytest.raises(ls.InputError, match="is CSV"):
        ls.read(file("a.tsv", content))
