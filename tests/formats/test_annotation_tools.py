import json

import pytest
from commands import file, text_of

import lingstruct as ls
from lingstruct.corpus.spans import Spans

ANNA = "Anna Berg lives in London."


def read(*records):
    return ls.read(file("a.jsonl", "\n".join(map(json.dumps, records))))


def entities(corpus):
    spans, words = Spans.from_tags(corpus.entities, corpus.offsets), corpus.forms.tolist()
    return ["".join(words[start:end]) for start, end in zip(spans.starts, spans.ends, strict=True)]


def written(corpus, tags, name="b.jsonl"):
    ls.write(corpus.replace(entities=tags.split()), name)
    return json.loads(text_of(name))


def annotation(start, end, text, **fields):
    value = {"start": start, "end": end, "text": text, "labels": ["LOC"]}
    return {"result": [{"from_name": "ner", "to_name": "body", "type": "labels", "value": value}], **fields}


def in_utf16(text, part):
    start = len(text[: text.index(part)].encode("utf-16-le")) // 2
    return start, start + len(part)


@pytest.mark.parametrize("text", ["🎉 We moved to Oslo", "Great 🎉🎉 in Oslo today.", "𝐀 Oslo, then Rome"])
def test_offsets_after_an_emoji_are_read_and_written_in_the_files_unit(text):
    for start, end in in_utf16(text, "Oslo"), (text.index("Oslo"), text.index("Oslo") + 4):
        corpus = read({"text": text, "label": [[start, end, "LOC"]]})
        assert entities(corpus) == ["Oslo"]
        tags = " ".join(corpus.entities.strings().tolist()).replace("LOC", "GPE")
        assert written(corpus, tags)["label"] == [[start, end, "GPE"]]


@pytest.mark.parametrize(("text", "start"), [("😀😀 We saw Lagos in May.", 12), ("Hi.\r\nBye.\r\nWe saw Lagos.", 16)])
def test_a_spans_own_text_tells_the_unit(text, start):
    task = {"data": {"text": text}, "annotations": [annotation(start, start + 5, "Lagos")]}
    assert entities(read(task)) == ["Lagos"]


def test_a_span_that_covers_another_text_is_refused():
    with pytest.raises(ls.InputError, match=r"covers 'ondon\.', not its 'London'"):
        read({"data": {"text": ANNA}, "annotations": [annotation(20, 26, "London")]})


def test_an_ambiguous_unit_is_settled_by_other_records_or_named():
    record = {"text": "🎉🎉🎉🎉🎉 Oslo Rome", "label": [[11, 15, "LOC"]]}
    with pytest.raises(ls.InputError, match=r"line 1: .*emoji.*utf-16"):
        read(record)
    assert entities(read(record | {"offset_unit": "characters"})) == ["Rome"]
    assert entities(read(record, {"text": "🎉 Bonn", "label": [[3, 7, "LOC"]]})) == ["Oslo", "Bonn"]
    assert entities(read({"text": record["text"], "entities": record["label"]})) == ["Rome"]


def test_what_we_write_is_never_ambiguous():
    corpus = read({"text": "🎉🎉🎉🎉🎉 Oslo Rome", "label": []})
    written(corpus, "O " * (corpus.n_words - 2) + "B-LOC O")
    assert entities(ls.read("b.jsonl")) == ["Oslo"]


@pytest.mark.parametrize(
    "fields",
    [
        {"spans": [{"start": 0, "end": 9, "label": "PER"}], "_view_id": "ner"},
        {
            "spans": [
                {"start": 0, "end": 9, "label": "PER", "answer": "accept"},
                {"start": 10, "end": 15, "label": "ORG", "answer": "reject"},
            ]
        },
    ],
)
def test_prodigys_binary_answers_say_nothing_of_other_words(fields):
    corpus = read({"text": ANNA, "answer": "accept", **fields})
    assert corpus.entities.strings().tolist() == ["B-PER", "I-PER", "_", "_", "_", "_"]


def test_relations_keep_the_entities_that_they_point_at():
    anna = {"id": 7, "label": "PER", "start_offset": 0, "end_offset": 9}
    london = {"id": 8, "label": "LOC", "start_offset": 19, "end_offset": 25}
    corpus = read({"text": ANNA, "entities": [anna, london], "relations": [{"from_id": 7, "to_id": 8}]})
    with pytest.warns(ls.InputWarning, match="relations"):
        found = written(corpus, "B-PER I-PER B-X O O O")["entities"]
    assert found == [anna, {"id": 9, "label": "X", "start_offset": 10, "end_offset": 15}, london]


def test_the_classes_of_a_text_are_not_overwritten():
    record = written(read({"text": "Anna", "label": ["happy"]}), "B-PER")
    assert record == {"text": "Anna", "label": ["happy"], "spans": [{"start": 0, "end": 4, "label": "PER"}]}


def test_label_studios_ground_truth_wins_and_our_predictions_can_be_imported():
    annotations = [annotation(19, 25, "London", ground_truth=True), annotation(0, 4, "Anna")]
    corpus = read({"data": {"body": ANNA}, "annotations": annotations, "predictions": [12]})
    assert entities(corpus) == ["London"]
    [task] = written(corpus, "O B-LOC O O O O", "b.json")
    assert task["annotations"] == annotations
    [[item]] = (prediction["result"] for prediction in task["predictions"])
    assert item == annotation(5, 9, "Berg")["result"][0] | {"id": item["id"]}
    assert entities(ls.read("b.json")) == ["Berg"]
    task["annotations"].append(annotation(0, 4, "Anna"))
    assert entities(read(task)) == ["London"]
