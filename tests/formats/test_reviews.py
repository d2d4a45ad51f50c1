import json

import numpy as np
import pytest
from commands import file, text_of

import lingstruct as ls

SENTENCES = ['Good, "very" good.', "Fast; cheap.", "Bad."]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'id,Review Text,Rating\n1,"Good, ""very"" good.\nFast; cheap.",4\n2,Bad.,1\n'),
        ("a.CSV", '\ufeffsep=;\r\nstars;text\r\n4,0;"Good, ""very"" good. Fast; cheap."\r\n;\r\n1,0;Bad.'),
        ("a.tsv", 'body\tscore\nGood, "very" good.<br>Fast; cheap.\t4.0 out of 5 stars\nBad.\t1/5\n'),
        ("a.jsonl", '{"text": "Good, \\"very\\" good. Fast; cheap.", "stars": 4}\n\n{"text": "Bad.", "stars": "1"}'),
        (
            "a.json",
            '[{"sentences": ["Good, \\"very\\" good.", "Fast; cheap."],\n"star": 4.0},\n{"text": "Bad.", "stars": 1}]',
        ),
        ("a.txt", 'x\nbooks\t4\npos\tGood, "very" good.\nnr\tFast; cheap.\n\ny\nbooks\t1\nneg\tBad.\n'),
    ],
)
def test_every_export_gives_the_same_reviews(name, content):
    reviews = ls.read_reviews(file(name, content))
    assert (reviews.sentences, reviews.lengths.tolist(), reviews.ratings.tolist()) == (SENTENCES, [2, 1], [4, 1])


def test_other_columns_and_scales():
    path = file("a.csv", "omdöme,betyg\nBra.,9\nSådär.,5\nUselt.,0\nTja.,\n")
    reviews = ls.read_reviews(path, text_column="omdöme", rating_column="betyg", scale=(0, 10))
    assert reviews.classes.tolist() == [0, 2, 1, -1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('text,stars\n"a\nb",4\nc,7\n', "line 4: the rating 7 is outside the scale"),
        ("text,stars\na,good\n", "line 2: the rating 'good' is not a number"),
        ("text,stars\na, b,4\n", "line 2: the row has 3 fields"),
        ('text,stars\na,1\n"b,4\n', "line 3: the quotes do not match"),
        ("opinion,stars\na,4\n", "`text_column`"),
    ],
)
def test_bad_rows_are_named(content, message):
    with pytest.raises(ls.InputError, match=message):
        ls.read_reviews(file("a.csv", content))


def test_written_reviews_read_back():
    reviews = ls.Reviews.from_texts([SENTENCES, []], [2, None], [["POS", None, {"NEG", "NEU"}], None])
    ls.write_reviews(reviews, "a.jsonl")
    again = ls.read_reviews("a.jsonl")
    assert (again.sentences, again.labels.tolist()) == (SENTENCES, reviews.labels.tolist())
    np.testing.assert_equal(again.ratings, [2, np.nan])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "text,labels,sentences\nI love it. It broke.,vip,2\n"),
        ("a.jsonl", '{"text": "I love it. It broke.", "labels": ["vip"], "sentences": 2}'),
    ],
)
def test_own_columns_with_the_names_of_ours_are_kept(name, content):
    reviews = ls.read_reviews(file(name, content))
    ls.write_reviews(reviews, "b.jsonl")
    ls.write_reviews(ls.read_reviews("b.jsonl"), "c.jsonl")
    written = json.loads(text_of("c.jsonl"))
    assert list(written) == ["text", "input_labels", "input_sentences", "sentences", "labels"]
    assert (written["input_labels"], written["labels"]) == (reviews.records[0]["labels"], [None, None])


def test_a_title_above_the_header_is_skipped():
    reviews = ls.read_reviews(file("a.csv", "Reviews;\nExported today;\n;\ntext;stars\nGood, very.;4\n"))
    assert (reviews.sentences, reviews.ratings.tolist()) == (["Good, very."], [4])
