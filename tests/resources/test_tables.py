import tracemalloc
from pathlib import Path

import pytest
from commands import conllu, file, text_of

import lingstruct as ls
from lingstruct.resources.tables import read_words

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
        "good 1,0\nbad -0,5\n",
        "good, positive\nbad, -.5\n",
        "Notes;Valence;Term\n3;1;good\n;-0,5;bad\n",
        "word,negative,positive\ngood,0,1\nbad,0.75,0.25\n",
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


def test_nrc_flags_count():
    rows = "abandon fear 1,abandon negative 1,abandon positive 0,able negative 0,able positive 1,table negative 0"
    lexicon = ls.PolarityLexicon.read(file("nrc", rows.replace(" ", "\t").replace(",", "\n")))
    assert lexicon.scores == {"abandon": -1, "able": 1}


def test_a_scale_with_no_negative_end_is_refused():
    with pytest.raises(ls.InputError, match="none is negative"):
        ls.PolarityLexicon.read(file("norms", "awful\t1.5\nbad\t2.6\ntable\t5.2\ngood\t7.5\nlove\t8.7\n"))


@pytest.mark.filterwarnings("ignore:.*for a header")
@pytest.mark.parametrize(
    "content",
    [
        "name\ttype\nAnna\tPER\nLund\tLOC\n",
        "namn\ttyp\nAnna\tPER\nLund\tLOC\n",
        "ID,Label,Entity\n1,PER,Anna\n2,LOC,Lund\n",
        "Anna\tPER\tchecked\nLund\tLOC\nAnna\tPer\n",
    ],
)
def test_neither_a_header_nor_a_note_is_a_name_or_a_type(content):
    text = ls.Corpus.from_sentences([["name", "namn", "Anna", "Lund", "checked"]])
    marked = ls.Gazetteer.read(file("names", content)).annotate(text)
    assert marked.entities.strings().tolist() == ["O", "O", "B-PER", "B-LOC", "O"]


@pytest.mark.parametrize("content", ["PER\tAnna\nLOC\tLund\n", "1\tAnna\tPER\n2\tLund\tLOC\n"])
def test_a_gazetteer_with_other_columns_first_is_refused(content):
    with pytest.raises(ls.InputError, match="put the name first"):
        ls.Gazetteer.read(file("names", content))


def test_a_gazetteer_takes_memory_in_proportion_to_its_file():
    content = "".join(f"{number * 7919 % 100_003} Harbour Street East\tLOC\n" for number in range(10_000))
    read = ls.Gazetteer.read
    tracemalloc.start()
    gazetteer, size = read(file("names", content)), tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert len(gazetteer) == 10_000
    assert size < 6 * len(content)


@pytest.mark.parametrize("content", ["inte\nej\n", "inte, ej", "# Swedish\nword\tnotes\ninte\tthe usual one\nej\n"])
def test_lists_of_words(content):
    assert read_words(file("negations", content)) == ["inte", "ej"]
