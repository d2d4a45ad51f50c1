import json

import pytest
from commands import file

import lingstruct as ls
from lingstruct.corpus import Labels
from lingstruct.corpus.tagsets import UPOS, to_coarse, to_upos
from lingstruct.transfer.constraints import coupled


def entries(content, **options):
    return ls.TagDictionary.read(file("words", content), **options).entries


@pytest.mark.parametrize(
    "content",
    [
        "får\tNOUN\nfår\tAUX\nhus\tNOUN\n",
        "\ufeffword\ttag\r\nfa\u030ar\tNOUN|AUX\r\n\r\nhus\tnoun",
        '"får"\t"NOUN, AUX"\nhus NOUN\n',
    ],
)
def test_word_lists(content):
    assert entries(content) == {"får": {"NOUN", "AUX"}, "hus": {"NOUN"}}


def test_coarse_tags_are_widened():
    assert entries("och\tCONJ\nhus\tNOUN\n") == {"och": {"CCONJ", "SCONJ"}, "hus": {"NOUN", "PROPN"}}
    widened = to_upos(to_coarse(Labels.from_labels(UPOS))).tolist()
    assert all(tag in tags for tag, tags in zip(UPOS, widened, strict=True))


def test_unimorph():
    found = entries("hus\thuset\tN;DEF;SG\nläsa\tläst\tV;V.PTCP;PST\n")
    assert found == {"hus": {"NOUN"}, "huset": {"NOUN"}, "läsa": {"VERB", "AUX"}, "läst": {"VERB", "AUX", "ADJ"}}


def test_a_wiktionary_dump_gives_inflected_forms_of_one_language():
    forms = [{"form": "sv-decl", "tags": ["inflection-template"]}, {"form": "huset", "tags": ["definite"]}]
    dump = [
        {"word": "house", "pos": "noun", "lang_code": "en"},
        {"word": "hus", "pos": "noun", "lang_code": "sv", "forms": forms},
        {"title": "Hus", "redirect": "hus"},
    ]
    content = "\n".join(map(json.dumps, dump))
    assert entries(content, language="sv") == {"hus": {"NOUN"}, "huset": {"NOUN"}}
    with pytest.raises(ls.InputError, match="--language"):
        entries(content)


def test_unknown_tags_are_named_and_counted():
    with pytest.warns(ls.InputWarning, match=r"SUBST \(2\)"):
        assert entries("a\tSUBST\nb\tSUBST\nc\tADJ\n") == {"c": {"ADJ"}}


def test_swapped_columns_are_refused():
    with pytest.raises(ls.InputError, match="first column"):
        entries("NOUN\thus\nDET\tdet\n")


def test_a_projected_dictionary_drops_rare_tags():
    corpus = ls.Corpus.from_sentences([["a"] * 11], upos=[["NOUN"] * 7 + ["VERB"] * 2 + ["ADJ", None]])
    assert ls.TagDictionary.projected(corpus).entries == {"a": {"NOUN", "VERB"}}


def test_coupled_constraints_trust_a_projected_tag_only_if_it_is_licensed():
    projected = Labels.from_labels(["NOUN", "ADJ", None, "ADJ", None])
    licensed = Labels.from_labels([{"NOUN", "VERB"}] * 3 + [None] * 2)
    assert coupled(projected, licensed).tolist() == [{"NOUN"}, {"NOUN", "VERB"}, {"NOUN", "VERB"}, {"ADJ"}, set()]
