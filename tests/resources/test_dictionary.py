import json

import pytest
from commands import conllu, file, run
from hypothesis import HealthCheck, given, settings, strategies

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
        "får\tNOUN\tAUX\nhus\tNOUN\n",
        "får\tNOUN|AUX\tnot a verb here\nhus\tNOUN\tx\n",
        "My words\n\nCount;Part of speech;Word;Notes\n7;NOUN|AUX;får;adj\n3;NOUN;hus;\n",
        'får,"NOUN,AUX"\nhus,NOUN\n',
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
    with pytest.raises(ls.InputError, match="`language`"):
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


def dump(word, pos, **forms):
    items = [{"form": form, "tags": tags.split()} for form, tags in forms.items()]
    return json.dumps({"word": word, "pos": pos, "lang_code": "ru", "forms": items}) + "\n"


def test_stress_and_length_marks_do_not_hide_entries():
    found = entries("вада\tвады́\tN;GEN;SG\nчай\tчайны́й\tADJ\nhiša\thíše\tN;GEN;SG\nbona\tbōna\tV;PST\n")
    assert {"вады", "чайный", "hiše", "bona"} <= found.keys()
    assert not {"чаиныи", "hise"} & found.keys()
    assert "воды" in entries(dump("вода", "noun", воды́="genitive"), language="rus")
    assert "amas" in entries(dump("amo", "verb", amās="singular") + dump("a", "prep", ā="canonical"))


def test_accents_that_belong_to_the_spelling_stay():
    found = entries("estar\testá\tV;3;SG\nestar\testábamos\tV;1;PL\nman\tmän\tN;PL\nbok\tböcker\tN;PL\n")
    assert found.keys() == {"estar", "está", "estábamos", "man", "män", "bok", "böcker"}


def test_a_form_with_a_space_gives_its_inflected_word_or_is_counted():
    rows = ["canu\tcanais i\tV;1;SG", "blind\tmest blinde\tADJ;SPRL", "slå av\tslog av\tV;PST", "a b\tc d\tN;PL"]
    with pytest.warns(ls.InputWarning, match="left out 1 of 4 forms"):
        dictionary = ls.TagDictionary.read(file("table", "\n".join(rows)))
    assert dictionary.entries.keys() == {"canu", "canais", "blind", "blinde", "slå", "slog"}
    assert dictionary.inflections[0] == ("canu", "canais", "V;1;SG")


def test_derived_forms_get_their_own_tag():
    content = (
        dump("ír", "verb", írás="noun-from-verb", írt="participle adjective")
        + dump("gyors", "adj", gyorsan="adverb")
        + dump("város", "noun", városi="adjective relational", városka="diminutive")
    )
    found = entries(content)
    assert [found[it] for it in ("írás", "gyorsan", "városi", "városka")] == [{"NOUN"}, {"ADV"}, {"ADJ"}, {"NOUN"}]
    assert found["írt"] == {"VERB", "AUX", "ADJ"}


def test_two_dictionaries_are_joined():
    options = "--dictionary", file("a", "hund\tNOUN\n"), "--dictionary", file("b", "springer\tVERB\n")
    run("train", "tagger", file("a.conllu", conllu("1 hund NOUN _ _\n2 ser VERB _ _")), *options, "-o", "model")
    assert ls.load("model").dictionary.entries.keys() == {"hund", "springer"}


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=200)
@given(strategies.sets(strategies.text('a"#,;{', min_size=1, max_size=4), min_size=1, max_size=4))
def test_a_saved_dictionary_is_read_back(forms):
    ls.TagDictionary(dict.fromkeys(forms, "SYM")).save("words")
    assert ls.TagDictionary.read("words").entries.keys() == forms
