import zipfile
from pathlib import Path

import pytest
from commands import EXAMPLES, file, refusal, run, text_of
from published_forms import FORMS, lines, sides

import lingstruct as ls
from lingstruct.runtime.files import read_lines

PAIRS = [
    ("Yes, the dog sleeps.", "Ja, hunden sover."),
    ('"Go."', '"Gå."'),
    ('"It is 5 < 6 & more,', '"Det är 5 < 6 & mer,'),
    ('he said."', 'sa han."'),
    ("It's No. 7; see?", "Det är nr 7; ser du?"),
]


def words(*paths, **options):
    bitext = ls.read_bitext(*paths, **options)
    return list(zip(bitext.source.sentences(), bitext.target.sentences(), strict=True))


def texts(*paths, **options):
    return [tuple(map(" ".join, pair)) for pair in words(*paths, tokenized=True, **options)]


def tmx(*units):
    variants = ("".join(f'<tuv xml:lang="{tag}"><seg>{it}</seg></tuv>' for tag, it in unit.items()) for unit in units)
    return file("a.tmx", f"<tmx><body><tu>{'</tu><tu>'.join(variants)}</tu></body></tmx>")


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_pairs(form):
    assert texts(*FORMS[form](PAIRS, "sv"), target_language="Swedish") == PAIRS


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("code", ["mt", "ar"])
def test_ntrex_in_every_form_gives_the_pairs_of_the_plain_files(data, form, code):
    plain = [data / f"bitext/en-{code}/ntrex/{language}.txt.gz" for language in ("en", code)]
    pairs = list(zip(*map(read_lines, plain), strict=True))
    assert words(*FORMS[form](pairs, code), target_language=code) == words(*plain, target_language=code)


@pytest.mark.parametrize(
    "content",
    [
        "No\tNej\nYes\tJa\n",
        "en\tid\nNo\tNej\nYes\tJa\n",
        "Svenska\tEnglish\nNej\tNo\nJa\tYes\n",
        "src,tgt,score\nNo,Nej,0.5\nYes,Ja,1\n",
        "Source\tEnglish\tSwedish (FI)\nA book\tNo\tNej\nA film\tYes\tJa\n",
        "eng\tswe\tNo\tNej\neng\tswe\tYes\tJa\n",
        "No\tNej\tCC-BY 2.0 (France) Attribution\nYes\tJa\tCC-BY 2.0 (France)\n",
    ],
)
def test_the_columns_are_found_without_a_language(content):
    assert texts(file("a.tsv", content)) == [("No", "Nej"), ("Yes", "Ja")]


def test_notes_never_stand_in_for_missing_translations():
    assert texts(file("a.csv", "English,Swedish,Notes\nThe dog.,,Ask Anna.\n")) == [("The dog.", "")]
    with pytest.raises(ls.InputError, match="has the columns"):
        ls.read_bitext(file("a.csv", "English,Notes\nThe dog.,Ask Anna.\n"))


def test_a_short_sentence_is_no_header():
    assert texts(file("a.tsv", "No\tNei\nYes\tJa\n"), target_language="no") == [("No", "Nei"), ("Yes", "Ja")]


def test_cells_that_a_spreadsheet_quoted_stand_among_bare_ones():
    path = file("a.tsv", 'He said "no".\tHan sa "nej".\n"He said ""yes""."\t"Han sa ""ja""."\n')
    assert texts(path) == [('He said "no".', 'Han sa "nej".'), ('He said "yes".', 'Han sa "ja".')]


def test_a_choice_of_languages_is_never_guessed():
    tmx({"en": "No", "pt-PT": "Não"}, {"en": "Bus", "pt-PT": "Autocarro", "pt-BR": "Ônibus", "sv": "Buss"})
    file("a.csv", "English,Swedish,Danish\nBus,Buss,Bus\n")
    for path in "a.tmx", "a.csv":
        assert "--language" in refusal("align", path)
        assert "--language" in refusal("bootstrap", "--pairs", path, "--language", "fi", "-o", "fi.lstr")
        assert texts(path, target_language="swe") == [("Bus", "Buss")]
    assert texts("a.tmx", source_language="sv", target_language="pt_BR") == [("Buss", "Ônibus")]
    with pytest.raises(ls.InputError, match="not the source's, en"):
        ls.read_bitext(tmx({"fr": "Non", "sv": "Nej"}))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("The dog.\tHunden.\nThe cat.\nA cow.\tEn ko.\n", "line 2: expected 2 cells"),
        ("The dog.\tHunden.\nThe cat.\tKatten.\tMer.\nA cow.\tEn ko.\n", "line 2: expected 2 cells"),
        ("The dog.\tHunden.\tLe chien.\n", "3 columns of text"),
        ("1\tswe\tHunden sover.\n2\teng\tThe dog sleeps.\n", "no translations"),
        ("Yes, sir.\nNo, madam.\n", "two sides"),
        ("<html><p>The dog.</p></html>", "HTML"),
        ("\\id MRK\n\\c 1\n\\v 1 The dog.", "Scripture in one language"),
        ("<tmx><body>\n<tu></body></tmx>", "line 2: this is not well-formed XML"),
        ('<!DOCTYPE tmx [<!ENTITY a "aaaa">]><tmx>&a;</tmx>', "entity 'a' is not expanded"),
        ('<!DOCTYPE tmx [<!ENTITY a SYSTEM "other.txt">]><tmx>&a;</tmx>', "entity 'a' is not expanded"),
        ('<!DOCTYPE tmx SYSTEM "tmx14.dtd"><tmx>&nbsp;</tmx>', "entity 'nbsp' is not expanded"),
        ("<tmx>" + "<a>" * 300, "nested over 200"),
    ],
)
def test_what_cannot_be_read_is_named(content, cause):
    with pytest.raises(ls.InputError, match=cause):
        ls.read_bitext(file("a.txt", content))


def test_an_archive_is_not_unpacked_and_a_wrong_one_is_named():
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("../News/xml/sv/1.xml", "<document/>")
    assert "Moses" in refusal("align", "a.zip")
    assert not Path("../News").exists()


def test_ebibles_ranges_join_the_other_side_and_keep_their_lines():
    source = lines("en.txt", ["One.", "Two.", "Three.", "", "Five. Six.", "<range>"])
    target = lines("sv.txt", ["Ett. Två. Tre.", "<range>", "<range>", "Fyra.", "Fem.", "Sex."])
    empty = ("", "")
    joined = [("One. Two. Three.", "Ett. Två. Tre."), empty, empty, ("", "Fyra."), ("Five. Six.", "Fem. Sex."), empty]
    assert texts(source, target) == joined
    assert "Verses: 5 matched" in run("align", source, target).stderr


def usfm(name, *verses):
    return lines(name, ["\\id PSA", "\\c 3", "\\d A psalm.", "\\q1", *(f"\\v {it}" for it in verses)])


def test_bridged_verses_are_joined_and_counted():
    source = usfm("en.usfm", "1-2 A B", "3 C", "4a D", "4b E", "5-6 F G", "7 H")
    target = usfm("sv.usfm", "1 a", "2-3 b c", "4 d e", "5 f", "7 h")
    assert texts(source, target) == [("A B C", "a b c"), ("D E", "d e"), ("H", "h")]
    assert "Verses: 5 matched, of 7 and 6" in run("align", source, target).stderr


def test_usfm_markup_is_no_text():
    verse = (
        '1 \\va 2\\va* \\zaln-s |x-strong="G1"\\*\\wj The \\+w dog|lemma\\+w*\\wj*\\zaln-e\\*\\x - \\xo 1 \\xt Gen\\x*,'
        '\\fig A dog|src="d.png"\\fig* un\\add kind\\add*ly // sleeps.\\f + \\ft open\n\\q2 It \\qt-s\\*rests.'
        "\n\\esb \\p Aside. \\esbe\n\\rem Check."
    )
    assert texts(usfm("a.usfm", verse), "a.usfm")[0][0] == "The dog, unkindly sleeps. It rests."
    assert ls.read("a.usfm").forms.tolist()[:3] == ["The", "dog", ","]


def test_verses_that_drift_apart_are_named_and_left_out():
    source, target = (text_of(EXAMPLES / name).splitlines() for name in ("en.txt", "sv.txt"))
    pairs = [
        (f"{a} " * (1 + 3 * (n % 2)), f"{b} " * (1 + 3 * (n % 2)))
        for n, (a, b) in enumerate(zip(source, target, strict=True))
    ][:30]
    source, target = sides(pairs)
    target = [*target[:20], "Extra.", *target[20:]]
    paths = [
        usfm(name, *(f"{n} {it}" for n, it in enumerate(side, 1))) for name, side in [("a", source), ("b", target)]
    ]
    with pytest.warns(ls.InputWarning, match=r"drift apart in PSA 3 \(30 and 31 verses\)"):
        assert texts(*paths) == [(a.strip(), b.strip()) for a, b in pairs[:20]]


def test_scripture_needs_verses_on_both_sides():
    with pytest.raises(ls.InputError, match=r"b\.txt: has no verse numbers"):
        ls.read_bitext(usfm("a.usfm", "1 A"), file("b.txt", "a\n"))
    with pytest.raises(ls.InputError, match="no verse is in both"):
        ls.read_bitext("a.usfm", file("b.usfm", "\\id MRK\n\\c 1\n\\v 1 a"))


def test_bootstrap_takes_scripture_and_a_memory():
    pairs = list(zip(*(read_lines(EXAMPLES / name) for name in ("en.txt", "sv.txt")), strict=True))[:240]
    bibles, memory = FORMS["usfm_folders"](pairs[:120], "sv"), FORMS["tmx"](pairs[120:], "sv")
    told = run(
        "bootstrap", "--bitext", *bibles, "--pairs", *memory, "--text", "xx", "--language", "sv", "-o", "m"
    ).stderr
    assert "Verses: 120 matched" in told
    assert ls.load("m").notes["report"]["pairs"] == 240
