import numpy as np
import pytest

import lingstruct as ls
from lingstruct.transfer.projection import Projection


def projected(source, tags, target, links):
    """For each target word, the tags that are at least a fifth as likely as the likeliest."""
    bitext = ls.Bitext(
        ls.Corpus.from_sentences([source.split()], entities=[tags.split()]), ls.Corpus.from_sentences([target.split()])
    )
    ours, theirs = np.array([link.split("-") for link in links.split()], int).T
    evidence = ls.project_entities(
        Projection.of([(bitext, ls.Links(np.array([0, len(ours)]), ours, theirs, np.ones(len(ours))))])
    )
    return ["|".join(np.array(evidence.labels)[row > np.log(0.2)]) for row in evidence.log_likelihoods]


def test_entities_follow_the_links_and_end_in_capitals():
    found = projected("the United Nations met", "O B-ORG I-ORG O", "möttes de Förenta Nationerna", "3-0 1-1 1-2 2-3")
    assert found == ["O", "O", "B-ORG", "I-ORG"]


@pytest.mark.parametrize(
    "target",
    ["uMandela uvakashele eDurban", "Мандела посетил Дурбан", "மண்டேலா சென்றார் டர்பன்", "ماندلا زار دوربان"],
    ids=["prefixes", "Cyrillic", "Tamil", "Arabic"],
)
def test_spelling_overrules_wrong_links(target):
    assert projected("Mandela visited Durban", "B-PER O B-LOC", target, "0-2 1-1 2-0") == ["B-PER", "O", "B-LOC"]


def test_a_name_that_was_lost_leaves_the_rest_of_its_sentence_to_learn_from():
    found = projected("Anna saw Germany", "B-PER O B-LOC", "Anna såg Tyskland", "0-0 1-1")
    assert found[:2] == ["B-PER", "O"]
    assert {"O", "B-LOC"} <= set(found[2].split("|"))


def test_without_capitals_only_unlinked_words_may_be_the_lost_name():
    found = projected("they saw Germany", "O O B-LOC", "他们 看到 德国", "0-0 1-1")
    assert found == ["O", "O", "O|B-LOC|I-LOC"]
