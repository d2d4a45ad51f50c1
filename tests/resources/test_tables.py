from pathlib import Path

import pytest
from commands import conllu, file, text_of

import lingstruct as ls

TURKISH = ls.Typology(verb="SOV", adposition="Postpositions", family="Altaic")
WALS = (
    "wals_code\tiso639_3\tglottocode\tname\tfamily\t81A\t85A\ntur\ttur\tnucl1301\tTurkish\tAltaic\tSOV\tPostpositions\n"
)


def test_contractions_become_multiword_tokens_that_teach_them_again():
    table = ls.Contractions.read(file("table", "del\tde el\n"))
    ls.write(table.split(ls.Corpus.from_text("Del mar")), "a.conllu")
    assert text_of("a.conllu").endswith(conllu("# text = Del mar\n1-2 Del _ _ _\n1 De _ _ _\n2 el _ _ _\n3 mar _ _ _"))
    assert ls.Contractions.learn(ls.read("a.conllu")).entries == {"del": ["de", "el"]}


def test_given_words_are_never_split():
    assert ls.Contractions({"del": "de el"}).split(ls.Corpus.from_sentences([["del"]])).sentences() == [["del"]]


def test_a_gazetteer_marks_the_longest_name():
    gazetteer = ls.Gazetteer.read(file("names", "New York\tLOC\nNew York Times\tORG\n"))
    marked = gazetteer.annotate(ls.Corpus.from_sentences([["New", "York", "Times", "New"], ["York"]]))
    assert marked.entities.strings().tolist() == ["B-ORG", "I-ORG", "I-ORG", "O", "O"]


@pytest.mark.parametrize(
    "content",
    [
        "word\tscore\nGood\t1\nbad\t-0,5\n",
        "type=strongsubj len=1 word1=good priorpolarity=positive\ntype=weaksubj len=1 word1=bad priorpolarity=negative",
    ],
)
def test_polarity_lexicons(content):
    assert ls.PolarityLexicon.read(file("lexicon", content)).scores == {"good": 1, "bad": -0.5}


@pytest.mark.parametrize("code", ["tur", "tr", "nucl1301", "Turkish", "wals:tur"])
def test_wals_by_any_code(code):
    assert ls.Wals.read(file("wals.tsv", WALS))[code] == TURKISH


def test_wals_as_cldf():
    Path("cldf").mkdir()
    file("cldf/languages.csv", "ID,Name,Glottocode,ISO639P3code,Family\ntur,Turkish,nucl1301,tur,Altaic\n")
    file("cldf/codes.csv", "ID,Parameter_ID,Name\n81A-1,81A,SOV\n85A-1,85A,Postpositions\n")
    file("cldf/values.csv", "ID,Language_ID,Parameter_ID,Value,Code_ID\na,tur,81A,1,81A-1\nb,tur,85A,1,85A-1\n")
    assert ls.Wals.read(".")["tr"] == TURKISH


def test_an_unknown_language_gets_suggestions():
    with pytest.raises(ls.InputError, match=r"did you mean .*Turkish"):
        ls.Wals.read(file("wals.tsv", WALS))["turkis"]


def test_typology_by_hand():
    assert ls.Typology.parse("sov, postposition; family=Altaic") == TURKISH
    with pytest.raises(ls.InputError, match="two values"):
        ls.Typology.parse("SOV, SVO")
