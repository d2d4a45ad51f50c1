import csv
import re
from collections import Counter
from pathlib import Path

import pytest
from commands import BITEXT, EXAMPLES, file, refusal, run, text_of
from hypothesis import given
from hypothesis import strategies as st

import lingstruct as ls
from lingstruct.formats.cells import unguarded, write_table
from lingstruct.resources.word_tags import read_word_tags


def rows_of(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as sheet:
        return list(csv.reader(sheet))


def save(rows, path, **dialect):
    with Path(path).open("w", encoding="utf-8-sig", newline="") as sheet:
        csv.writer(sheet, **dialect).writerows(rows)
    return path


@pytest.fixture
def sheet(swedish):
    run("review", "words", swedish, EXAMPLES / "sv.txt", "--top", 30, "-o", "sheet.csv")
    return rows_of("sheet.csv")


def test_the_sheet_has_guesses_translations_and_examples(sheet):
    asked = {row[0]: dict(zip(sheet[0], row, strict=True)) for row in sheet[1:]}
    counts = Counter(re.findall(r"\w+", text_of(EXAMPLES / "sv.txt").lower()))
    assert len(asked) == 30
    assert {word for word, _ in counts.most_common(10)} <= asked.keys()
    assert (asked["och"]["guess"], asked["och"]["English"], asked["och"]["answer"]) == ("conjunction", "and", "")
    assert all(int(row["count"]) == counts[word] for word, row in asked.items())
    assert all(f"[{word}]" in row["example 1"].lower() for word, row in asked.items())


@pytest.mark.parametrize("dialect", [{}, {"delimiter": ";"}, {"delimiter": "\t"}])
def test_the_sheet_comes_back_as_a_spreadsheet_saves_it(sheet, dialect):
    answers = {"och": "OK", "är": "Helping verb, verb ", "en": "det or NUM", "i": "?"}
    filled = [sheet[0], *([*row[:2], answers.get(row[0], ""), *row[3:]] for row in sheet[1:])]
    found = read_word_tags(save([["Our words"], [], *filled], "filled.csv", **dialect)).entries
    assert found == {"och": {"CCONJ"}, "är": {"AUX", "VERB"}, "en": {"DET", "NUM"}}


def test_answers_bind_and_are_not_asked_for_again():
    answers = "--word-tags", file("a.tsv", "och\tINTJ\n"), "--word-tags", file("b.txt", "jag name\n")
    assert "speaker" not in run("bootstrap", *BITEXT, *answers, "-o", "model").stderr
    tags = {word.text: word.upos for word in ls.load("model")("Jag har en hund och en katt.").words}
    assert (tags["Jag"], tags["och"], tags["hund"]) == ("PROPN", "INTJ", "NOUN")
    run("review", "words", "model", EXAMPLES / "sv.txt", "-o", "sheet.csv")
    assert not {"och", "jag"} & {row[0] for row in rows_of("sheet.csv")}


def test_a_wrong_or_missing_answer_is_named(sheet):
    assert "has no answers" in refusal("bootstrap", *BITEXT, "--word-tags", "sheet.csv", "-o", "model")
    sheet[3][2] = "nuon"
    assert "line 4: 'nuon'" in refusal("bootstrap", *BITEXT, "--word-tags", save(sheet, "sheet.csv"), "-o", "model")


@given(st.text("'=+-@1a \t;,\"\n", max_size=6) | st.sampled_from(["TRUE", "mar-1", "'n"]))
def test_no_cell_is_a_formula_or_a_number_and_each_comes_back(text):
    write_table([[text, 1]], "sheet.csv")
    [[cell, _]] = rows_of("sheet.csv")
    assert not cell.lstrip().startswith(("=", "+", "-", "@"))
    assert not cell.isdigit()
    assert unguarded(cell) == text


def test_sentences_are_chosen_for_what_they_teach_of_the_others(swedish):
    alike = [f"Zorg {word} blim florp." for word in ("och", "eller", "med", "utan")]
    others = ["Vi köpte en krax.", "Hon såg en krax.", "De har en krax."]
    text = file("text.txt", "\n".join(["Qwx zzy vrm ghk blt.", *alike, *others, alike[0]]))
    written = run("review", "sentences", swedish, text, "--format", "lines").stdout
    chosen = [line.removeprefix("# text = ") for line in written.splitlines() if line.startswith("# text")]
    assert len(chosen) == 8
    assert {sentence in alike for sentence in chosen[:4]} == {True, False}
    assert not chosen[0].startswith("Qwx")
