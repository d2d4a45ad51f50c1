"""The default segmenter. The right values are those of the treebanks and of Unicode's segmentation rules."""

import json
import sys
import unicodedata
import warnings

import numpy as np
import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st
from texts import SPACE, TEXTS

import lingstruct as ls
from lingstruct._ext import scan
from lingstruct.text.characters import STORED_BLOCKS, STORED_KINDS, kinds_in
from lingstruct.text.cuts import scanned, sentence_starts, split_sentences
from lingstruct.text.rules import Rules

RUNS = ["!", "🇸🇪", " 'a", "a-", "a'", "l'", "a.", "a+", "\u0301", "\u200e", "(", "1\xa0", "- a\n", "\n ", "😀", "a:/"]
LANGUAGES = st.sampled_from([None, "en", "fr", "de"])

pytestmark = pytest.mark.filterwarnings("ignore:text without spaces")


def test_the_stored_kinds_of_characters_are_those_of_their_properties():
    """scripts/build_rules.py stores them again."""
    stored = json.loads(STORED_KINDS.read_bytes())
    assert list(stored) == list(map(str, STORED_BLOCKS))
    differing = {
        chr(block * len(kinds) + place)
        for block, kinds in zip(STORED_BLOCKS, stored.values(), strict=True)
        for place, (kind, found) in enumerate(zip(kinds, kinds_in(block), strict=True))
        if kind != found
    }
    assert differing <= set("\u00b8\u208f\u209d\u209e\u209f")  # letters only in the Unicode of a recent `regex`


def tokens(text, language=None):
    return ls.Corpus.from_text(text, language=language).forms.tolist()


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("en", "Dr. Lee ca|n't pay $|1,200.50 (|yet|)|."),
        ("en", "See https://example.org/a_(b)?c=1|, (|www.example.org/x|) or a.b+c@my-site.org|."),
        ("en", "I can|not see the dogs|' well|-|known e-mail of the '90s|."),
        ("eng_Latn", "I do|nʼt know|; should|n’t|’ve asked|."),
        ("fr", "L’|homme qu'|il voit|, a|-t-il dit|, a rendez-vous aujourd'hui à 12\u202f500 m|."),
        (None, "Don't c'hoari l'uomo Ankara'da|."),
        ("cy", "Mae|'r plant yn mynd i|'r ysgol|."),
        ("mt", "Il-|kelb ta' Marija qiegħed f'|darna|."),
        ("br", "Ar c'hi a c'hoari|."),
        ("quc", "Xuloqʼ jun tzʼiʼ|."),
        (None, "Xuloq' jun tz'i'|."),
        (None, "खरʼ मोजां|।"),
        (None, "Ik werk 's avonds|. Dit is 'n dag|."),
        (None, "Ήρθε απ' το σπίτι|."),
        (None, "Hy sê '|ja|' en ‘|nee dankie|’|."),
        (None, "O‘zbekiston go‘zal bog‘ ʻōlelo|."),
        (None, 'הוא יו"ר ג׳ירפה צה״ל|.'),
        (None, "Ինչպե՞ս ես|։"),
        (None, "Vi följer EU:s regler i USA:ssa|, t.ex. kl. 14:30|."),
        (None, "Hälso- och sjukvård|, Ein-|, Aus- und -umstieg|."),
        (None, "Sjá example.is|, my-site.co.uk/a og skjal.pdf|."),
        (None, "col·lecció AT&T snake_case @name #tag 3/4"),
        (None, "मैं हिन्दी बोलता हूँ|।"),
        (None, "مَرْحَبًا|، می\u200cخواهم|؟"),
        (None, "ok|👩🏽‍💻|🇸🇪|🇫🇮|!!! :-) 1️⃣"),
        (None, "བཀྲ་|ཤིས|། ዶ/ር ŋa꞉ kɛ˧˥ .5 mm"),
        (None, "Dit is 'n dag|. Hy sê '|Ja|'|."),
        (None, "Kran\xadken\xadkasse\u200e|. \u200fwas"),
    ],
)
def test_tokens(language, expected):
    assert tokens(expected.replace("|", ""), language) == expected.replace("|", " ").split(" ")


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("en", "“We left early. |The road was closed. |Nobody knew.”"),
        ("en", "It was the '90s. |We left. |The dogs' bowls were empty."),
        ("en", 'She said, "I left. |It rained." |Then she slept. |"Why?" she asked.'),
        ("en", "Mr. J. Smith of Acme Inc. left the U.S. |The rest stayed."),
        ("en", "Arrived late :( |The box was torn.|It works. |I love it :) |Thanks."),
        ("en", "great kettle. |love it. |works well"),
        ("mt", "Rajt 'il missieru. |Huwa mar id-dar. |Dan ta' Marija."),
        ("de", "Sie wohnt im 4. Stock. |Er wurde 4. |Das war 1990. |Niemand kam."),
        ("pap", "Nos a bai na mar. |Nos a landa."),
        (None, "Tåget går kl. 14. |Sedan gick vi 5 km. |Dr. Berg kom."),
        (None, "Hon ler. |”Vi går”, säger han. |– Nej! – sa hon."),
        (None, "Il dit : « Viens ! » |Elle vient. |¿Qué? |Nada... nada."),
        (None, "1. Open the box.\n|2. Take the key\n|3) Leave"),
        (None, "You need:\n|* a warm coat that\n  fits\n|* Two maps\n|- one\n|- two"),
        (None, "# A title\n|text follows"),
        (None, "Chapter One\n|It was dark."),
        (None, "The results\n|We found that the birds had all left by then."),
        (None, "She flew to\nLondon on May\n14. |It goes\non\n\n|and on"),
        (None, "ខ្ញុំទៅផ្ទះ។ |គាត់មក។"),
        (None, "ልጁ ሄደ፡፡ |እናቱ መጣች። |እሺ"),
        (None, "ကျောင်း၏ အမည်၊ ရှည်သည်။ |ဟုတ်"),
        (None, "他说：“好。”|“走吧！”|「はい。」と言った。"),
        (None, "Πού είσαι; |Εδώ."),
        (None, "Նա եկավ: |Ես գնացի։ |Այո"),
        (None, "ის მოვიდა. |მე წავედი."),
        (None, "وہ آیا۔ |کیا؟ |ہاں"),
        (None, "كەلدى! – دېدى (ۋە باشقا.) ئۇ.|ئاندىن"),
        (None, "তিনি এলেন৷ |মো. আলী গেলেন। |डॉ. ए. पी. राव आए. |वह ठीक है. |हाँ"),
        (None, "መጣ:: |ሄደ"),
        (None, "వచ్చిన కె. రావు వెళ్ళారు. |ఆయన"),
        (None, "ดร. สมชายไปเมื่อ พ.ศ. 2560"),
        (None, "ང་ཡིན། །|ཁྱེད་རང་།"),
        (None, "1 He made it. |2 And it was good, see p. 5 Above."),
        (None, "It is old.[2][a] |So they say.² |**Read it.** |_Now._ |Then go."),
        (None, '" He left . " |She stayed . |" Why ? " |Nobody knew .'),
        (None, "(1) One thing\n|(2) Another\n\n|i. this\n|ii. that\n\n|① 가\n|② 나"),
        ("de", "Dann kam die II. Armee. |Es folgte Heinrich IV. |Er starb."),
        ("en", "Early life |She was born in Oslo; |The rest is in The Hague, and He knows."),
    ],
)
def test_sentences(language, expected):
    text, sentences = expected.replace("|", ""), expected.split("|")
    assert split_sentences(text, language) == [sentence.strip() for sentence in sentences]
    assert sentence_starts(text, language) == [len("".join(sentences[:n])) for n in range(len(sentences))]


def test_a_bar_is_a_full_stop_only_where_the_danda_is():
    assert split_sentences("यह ठीक है | वह गया| Home | News") == ["यह ठीक है |", "वह गया|", "Home | News"]


def test_a_space_ends_a_long_thai_sentence():
    clause = "ฉันชอบกินข้าว" * 3
    assert split_sentences(" ".join([clause] * 4)) == [f"{clause} {clause}"] * 2


def test_text_without_spaces_is_cut_by_icu():
    pytest.importorskip("icu4py")
    with warnings.catch_warnings(action="error"):
        assert tokens("ฉันชอบกินข้าว 2 ฉันชอบ") == ["ฉัน", "ชอบ", "กิน", "ข้าว", "2", "ฉัน", "ชอบ"]


def test_text_without_spaces_points_to_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "icu4py.breakers", None)
    with pytest.warns(ls.InputWarning, match="icu"):
        tokens("ฉันชอบกินข้าว")


@given(TEXTS, LANGUAGES, st.booleans(), st.booleans())
def test_the_tokens_and_the_spaces_between_them_are_the_text(text, language, lines, tokenized):
    corpus = ls.Segmenter(language=language).segment(text, lines=lines, tokenized=tokenized)
    source, data, end = corpus.source, text.encode(), 0
    places = source.words + np.repeat(source.sentences.starts, corpus.lengths)[:, None]
    for form, (start, next_end) in zip(corpus.forms.tolist(), places.tolist(), strict=True):
        assert end <= start < next_end and SPACE.fullmatch(data[end:start].decode())
        assert data[start:next_end].decode() == form == form.strip() and "\n" not in form
        end = next_end
    assert SPACE.fullmatch(data[end:].decode())
    assert lines or corpus.lengths.all()


@given(TEXTS, TEXTS, LANGUAGES)
def test_paragraphs_are_cut_independently(first, second, language):
    together = split_sentences(f"{first}\n\n{second}", language), tokens(f"{first}\n\n{second}", language)
    assert together[0] == split_sentences(first, language) + split_sentences(second, language)
    assert together[1] == tokens(first, language) + tokens(second, language)


@given(st.text(st.sampled_from("aक्षिेب\u064e\u0301.'-1 ")), LANGUAGES)
def test_no_word_is_cut_from_its_marks(text, language):
    text = regex.sub(r"(?<!\S)\p{M}+", "", text)
    assert not any(regex.match(r"\p{M}", word) for word in tokens(text, language))


@pytest.mark.parametrize("change", [lambda text: unicodedata.normalize("NFD", text), "\u200e ".join])
def test_accents_and_direction_marks_change_no_cut(change):
    text = "L'été, éd. Noël l'a dit. À 5 h, é.g. a-t-il « vu » É. Zola? Oui."
    changed = change(text.split()) if change.__name__ == "join" else change(text)
    first, second = (ls.Corpus.from_text(it, language="fr") for it in (text, changed))
    assert second.split(second.normalized.tolist()) == first.sentences()


@given(st.binary(max_size=60) | TEXTS.map(lambda text: text.encode()[1:-1]), LANGUAGES)
def test_bytes_that_are_no_text_are_not_read_past(data, language):
    cuts = scanned(data, Rules.of(language))
    bounds = np.stack([cuts.starts, cuts.ends], 1).ravel()
    assert (np.diff([0, *bounds, len(data)]) >= 0).all() and cuts.has(scan.SENTENCE)[:1].all()


@pytest.mark.parametrize("unit", RUNS)
def test_a_long_run_is_cut_at_all(unit):
    """At the square of its length, this would never end."""
    text = "ab" + unit * 200_000 + "c"
    for language in (None, "en", "fr"):
        cuts = scanned(text.encode(), Rules.of(language))
        assert (cuts.starts[0], cuts.ends[-1]) == (0, len(text.encode()))


@pytest.mark.parametrize("unit", [" ab.", " بيت.)"])
def test_a_long_first_word_is_not_read_again_at_each_period(unit):
    assert len(split_sentences("A" + "\u0301" * 500_000 + unit * 500_000)) == 1


@pytest.mark.parametrize("unit", ["!", "🇸🇪", ".", " ", "\n "])
def test_a_long_run_in_a_review_is_cut_at_all(unit):
    reviews = ls.Reviews.from_texts(["Good" + unit * 200_000])
    assert "".join(reviews.words.tolist()) == "Good" + unit.strip() * 200_000
