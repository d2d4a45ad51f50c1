import pytest
from commands import file, run

import lingstruct as ls
from lingstruct.languages import find_language, language_code

CODES = {
    "en": ["en", "EN", "eng", "eng_Latn", "en-GB", "en_US.UTF-8", "English", "english"],
    "de": ["deu", "ger", "de_gsd"],
    "fa": ["fas", "per", "pes_Arab", "Persian"],
    "zh": ["zho_Hans", "cmn", "zh-TW"],
    "sw": ["swh", "swa", "Swahili"],
    "el": ["ell", "gre", "Greek"],
    "he": ["iw", "heb"],
    "tw": ["twi"],
    "yue": ["yue-HK"],
    "qaa": ["qaa-x-mine"],
}
WALS = """wals_code\tiso639_3\tname\t81A
fas\tfaa\tFasu\tOSV
prs\tpes\tPersian\tSOV
ara\tarw\tLokono\tSVO
ams\tarb\tArabic (Modern Standard)\tVSO
cmn\tcom\tComanche\tOVS
ctl\tcat\tCatalan\tVOS
"""


@pytest.mark.parametrize("code", CODES)
def test_every_tag_of_a_language_gives_one_code(code):
    assert {language_code(tag) for tag in CODES[code]} == {code}


def test_an_unknown_tag_is_no_language():
    assert find_language("xx") is None


@pytest.mark.parametrize(
    ("code", "order"),
    [("fas", "SOV"), ("fa-IR", "SOV"), ("ara", "VSO"), ("ar", "VSO"), ("wals:fas", "OSV"), ("ctl", "VOS")],
)
def test_wals_prefers_the_iso_meaning_of_a_major_language(code, order):
    assert ls.Wals.read(file("wals.tsv", WALS))[code].verb == order


def test_wals_does_not_take_comanche_for_a_missing_mandarin():
    with pytest.raises(ls.InputError, match=r"no Mandarin.*wals:cmn \(Comanche\)"):
        ls.Wals.read(file("wals.tsv", WALS))["cmn"]


def test_three_letter_codes_cut_text_as_two_letter_ones_do_and_are_named():
    assert ls.read(file("a.txt", "I don't know."), language="eng_Latn").sentences() == [["I", "do", "n't", "know", "."]]
    assert "Language: German (de)" in run("show", "a.txt", "--language", "deu").stderr
    assert "no ISO 639 code" in run("show", "a.txt", "--language", "dutsch").stderr
