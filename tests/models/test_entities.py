import numpy as np
import pytest
from seqeval.metrics.sequence_labeling import get_entities
from toy import with_names

import lingstruct as ls

TRAIN, TEST = with_names(300), with_names(100, seed=1)


@pytest.fixture(scope="module")
def model():
    return ls.EntityRecognizer().fit(*TRAIN)


def test_new_names_are_found_by_their_context(model):
    assert model.score(*TEST) > 0.95


def test_only_legal_sequences_are_ranked_and_a_span_has_their_probability():
    unsure, sentence = ls.EntityRecognizer(epochs=3).fit(*with_names(40)), ["in", "Kam", "Tos"]
    [ranked] = unsure.predict_top_k([sentence], 500)
    legal = np.linalg.matrix_power([[1, 1], [2, 3]], 3)[:, 0].sum()  # O; or B-PER, B-LOC and the I of the word before
    assert len({tuple(tags) for tags, _ in ranked}) == len(ranked) == legal
    [spans] = unsure.predict_spans([sentence])
    assert spans
    for span in spans:
        total = sum(chance for tags, chance in ranked if (span.type, span.start, span.end - 1) in get_entities(tags))
        assert span.confidence == pytest.approx(total, abs=1e-4)


def test_known_tags_are_held_fixed(model):
    assert model.predict([["in", "Kam", "Tos"]], known=[[None, "B-PER", "I-PER"]]) == [["O", "B-PER", "I-PER"]]


def test_unmarked_entities_are_recovered():
    sentences, tags = TRAIN
    some = [row if number % 3 == 0 else ["O"] * len(row) for number, row in enumerate(tags)]
    outside = ls.EntityRecognizer().fit(sentences, some).score(*TEST)
    unknown = ls.EntityRecognizer(unmarked="unknown", entity_rate=0.14).fit(sentences, some).score(*TEST)
    assert outside < 0.5 < 0.85 < unknown


def test_the_scheme_of_the_answer_can_be_chosen():
    model = ls.EntityRecognizer(scheme="BIOES").fit(*TRAIN)
    assert model.predict([["with", "Kam", "Tos", "."]]) == [["O", "B-PER", "E-PER", "O"]]


def test_f1_on_spanish(data):
    train, dev = (ls.read(data / f"ner/conll2002/es/{split}.txt.gz") for split in ("train", "dev"))
    assert ls.EntityRecognizer(epochs=3).fit(train).score(dev) > 0.74
