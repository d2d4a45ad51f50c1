import json

import pytest
from commands import file, run
from inflected import ENDINGS, accuracy, only, strings, treebank

import lingstruct as ls
from lingstruct.resources.feature_schemas import universal_features

TEXT, TEST = treebank(150, n_stems=30), treebank(20, seed=1)
STEMS = sorted({lemma[:5] for lemma in strings(TEXT, "lemmas") if len(lemma) > 4})
NAMES = {
    "Nom": ("NOM", "nominative"),
    "Acc": ("ACC", "accusative"),
    "Sing": ("SG", "singular"),
    "Plur": ("PL", "plural"),
}


def paradigms(schema):
    """Lemma, part of speech and (form, tags), with UniMorph's tags if `schema` is 0, else wiktextract's."""
    for stem in STEMS:
        forms = [
            (
                (stem[:3] + "ä" + stem[4] if number == "Plur" else stem) + ending,
                [NAMES[case][schema], NAMES[number][schema]],
            )
            for (case, number), ending in ENDINGS.items()
        ]
        yield stem, ["N", "noun"][schema], forms
        yield (
            f"{stem}en",
            ["V", "verb"][schema],
            [(f"ge{stem}t", [["PST", "past"][schema]]), (f"{stem}e", [["PRS", "present"][schema]])],
        )
    yield (
        "zo",
        ["ADJ", "adj"][schema],
        [("zo", [NAMES[case][schema], NAMES[number][schema]]) for case, number in ENDINGS],
    )


def unimorph(without=None):
    classes = [paradigm for paradigm in paradigms(0) if paradigm[1] != without]
    rows = (f"{lemma}\t{form}\t{';'.join([pos, *tags])}\n" for lemma, pos, forms in classes for form, tags in forms)
    return file("table.tsv", "".join(rows))


def wiktionary():
    entries = (
        {"word": lemma, "pos": pos, "forms": [{"form": form, "tags": tags} for form, tags in forms]}
        for lemma, pos, forms in paradigms(1)
    )
    return file("dump.jsonl", "".join(json.dumps(entry) + "\n" for entry in entries))


def raw_text():
    return file("text.txt", "\n\n".join(map(" ".join, TEXT.sentences())))


@pytest.mark.parametrize("table", [unimorph, wiktionary])
def test_a_table_teaches_the_lemmas_and_features_of_words_that_it_lacks(table):
    run("bootstrap", "--dictionary", table(), "--text", raw_text(), "-o", "xx.lstr")
    found = ls.load("xx.lstr").annotate(only(TEST, "upos"), keep=["upos"])
    assert accuracy(TEST, found, "lemmas") > 0.95
    nouns_and_verbs = TEST.upos.test({"NOUN", "VERB"}.issuperset)
    right = [gold == it for gold, it in zip(strings(TEST, "feats"), strings(found, "feats"), strict=True)]
    assert sum(right * nouns_and_verbs) / sum(nouns_and_verbs) > 0.95


@pytest.fixture(scope="module")
def translated():
    """The keywords of `bootstrap` for the language as its own translation."""
    source = ls.Pipeline(tagger=ls.Morphologizer(with_upos=True), parser=ls.GraphParser()).fit(treebank(60, seed=2))
    return {"bitext": ls.Bitext(only(TEXT), only(TEXT)), "source": source}


def test_a_class_that_the_table_lacks_has_the_features_that_its_translations_share(translated):
    model = ls.bootstrap(**translated, dictionary=unimorph(without="N"))
    found = model.annotate(only(TEST, "upos"), keep=["upos"])
    words = zip(strings(TEST, "upos"), strings(TEST, "feats"), strings(found, "feats"), strict=True)
    right = [it == gold.partition("|")[2] for tag, gold, it in words if tag == "NOUN"]  # the number, but no case
    assert sum(right) > 0.95 * len(right)


def test_a_table_replaces_a_teachers_lemmas_but_not_its_features(translated):
    taught = treebank(60, seed=2)
    taught = taught.replace(lemmas=taught.forms.tolist(), feats=["Typo=Yes"] * taught.n_words)
    teacher = ls.Pipeline(tagger=ls.Morphologizer(with_upos=True), lemmatizer=ls.Lemmatizer()).fit(taught)
    model = ls.bootstrap(**translated, teacher=teacher, dictionary=unimorph())
    found = model.annotate(only(TEST, "upos"), keep=["upos"])
    assert accuracy(TEST, found, "lemmas") > 0.95
    assert set(strings(found, "feats")) == {"Typo=Yes"}


@pytest.mark.parametrize("tag", ["N", "AUX"])
def test_a_table_teaches_though_it_lists_no_word_of_the_text(tag):
    table = file("table.tsv", f"balat\tbalatir\t{tag};PL\n")
    with pytest.warns(ls.InputWarning, match="lists only 0%"):
        model = ls.bootstrap(text=file("text.txt", "sodan fedal"), dictionary=table)
    word = ls.Corpus.from_sentences([["balatir"]], upos=[["NOUN" if tag == "N" else tag]])
    assert strings(model.annotate(word, keep=["upos"]), "lemmas") == ["balat"]


def test_annotated_sentences_teach_them_too():
    ls.write(treebank(25, seed=2), "annotated.conllu")
    model = ls.bootstrap(text=raw_text(), annotated="annotated.conllu")
    found = model.annotate(only(TEST, "upos"), keep=["upos"])
    assert min(accuracy(TEST, found, layer) for layer in ("lemmas", "xpos", "feats")) > 0.9


def test_the_entry_of_an_inflected_form_names_its_lemma_and_a_derived_word_is_its_own():
    entries = [
        {"word": "went", "pos": "verb", "senses": [{"tags": ["form-of", "past"], "form_of": [{"word": "go"}]}]},
        {"word": "quick", "pos": "adj", "forms": [{"form": "quickly", "tags": ["adverb"]}]},
    ]
    table = ls.TagDictionary.read(file("dump.jsonl", "".join(json.dumps(it) + "\n" for it in entries)))
    found = [(lemma, form, universal_features(features)) for lemma, form, features in table.inflections]
    assert found == [("go", "went", "Tense=Past"), ("quick", "quick", "_"), ("quickly", "quickly", "_")]


@pytest.mark.parametrize(
    ("tags", "bundle"),
    [
        ("V;IND;PST;3;SG;LGSPEC1", "Mood=Ind|Number=Sing|Person=3|Tense=Past|VerbForm=Fin"),
        ("V.PTCP;PASS;NFIN", "VerbForm=Part|Voice=Pass"),
        ("N;IN+ABL;PSS1P", "Case=Ela|Number[psor]=Plur|Person[psor]=1"),
        ("ADJ;MASC+FEM;COMPV", "Degree=Cmp|Gender=Com"),
        ("N;NOM/ACC;BANTU07", "Case=Acc,Nom|NounClass=Bantu7"),
        ("VERB AUX;first-person;plural;imperfect;past", "Number=Plur|Person=1|Tense=Imp"),
    ],
)
def test_schemas_are_mapped(tags, bundle):
    assert universal_features(tags) == bundle
