import csv
import io
import json
import zipfile

import openpyxl
import pytest
from commands import file
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import lingstruct as ls
from lingstruct.formats import archives
from lingstruct.formats.input_file import InputFile
from lingstruct.formats.json_values import json_values
from lingstruct.formats.rows import read_rows, split_header
from lingstruct.runtime import files

TABLE = [["text", "note"], ['He said "no", twice.', "a;b"], ["Two\nlines.", '"'], ['"Go."', "4"]]


def cells(path):
    return [row.cells for row in read_rows(path)]


def workbook(name, *sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(name)
    return name


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a"])
def test_what_the_csv_module_writes_is_read_back(name, delimiter, quoting):
    csv.writer(text := io.StringIO(), delimiter=delimiter, quoting=quoting).writerows(TABLE)
    assert cells(file(name, "\ufeff" + text.getvalue())) == TABLE


@pytest.mark.parametrize(
    "rows",
    [
        [['"Hello.', "Hej."], ['Bye."', "Hejdå."]],
        [['"Go."', '"Gå."'], ["Stay.", "Stanna."]],
        [['"', "PUNCT"], ["# a comment"], ["dog", "NOUN"], ['"', "SYM"]],
        [["Yes, sir."], ["No, madam."]],
    ],
)
def test_a_file_that_quotes_nothing_keeps_its_quotation_marks(rows):
    assert cells(file("a.tsv", "".join("\t".join(row) + "\n" for row in rows))) == rows


def test_a_title_and_margins_are_no_part_of_the_table():
    rows = read_rows(file("a.csv", "sep=;\n;My words;;\n;;;\n;word;tag;\n; dog ;NOUN;\n"))
    header, rest = split_header(rows, lambda names: "word" in names)
    assert (header, list(rest)) == ((4, ["word", "tag"]), [(5, ["dog", "NOUN"])])


def test_an_entry_that_looks_like_a_header_is_none():
    header, rest = split_header(read_rows(file("a.tsv", "dog\tNOUN\nword\tNOUN\n")), lambda names: "word" in names)
    assert (header, len(list(rest))) == (None, 2)


def test_a_workbook_gives_the_same_rows():
    assert cells(workbook("a.xlsx", [[], *TABLE[:-1], ['"Go."', 4]])) == TABLE
    assert next(read_rows("a.xlsx")).line == 2
    with pytest.warns(ls.InputWarning, match="2 sheets"):
        assert cells(workbook("b.xlsx", [["Read me"]], TABLE)) == TABLE


def test_a_stray_cell_far_away_is_refused():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1000000"] = "x"
    book.save("a.xlsx")
    with pytest.raises(ls.InputError, match="stray cells"):
        cells("a.xlsx")


def test_an_archive_that_grows_too_much_is_refused(monkeypatch):
    monkeypatch.setattr(archives, "ANY_GROWTH_BELOW", 1000)
    with zipfile.ZipFile("a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", " " * 1_000_000)
    with pytest.raises(ls.InputError, match="200 times"):
        cells("a.xlsx")


def test_a_binary_file_is_named_for_what_it_is():
    with zipfile.ZipFile("a.docx", "w") as archive:
        archive.writestr("word/document.xml", "<w/>")
    named = {workbook("a.xlsx", TABLE): "workbook", "a.docx": "Word", file("a.txt", b"%PDF-1.7\n\xe2"): "PDF"}
    for path, kind in named.items():
        for encoding in None, "cp1252":
            with pytest.raises(ls.InputError, match=f"is a {kind}"):
                ls.read(path, encoding=encoding)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.dictionaries(st.text(), st.lists(st.text() | st.integers()))), st.sampled_from([None, 1]))
def test_json_records_are_read_across_blocks(monkeypatch, records, indent):
    monkeypatch.setattr(files, "BLOCK_BYTES", 7)
    for text in json.dumps(records, indent=indent), "\n".join(json.dumps(it, indent=indent) for it in records):
        assert [value for _, value in json_values(InputFile.open(file("a.json", text)))] == records


@pytest.mark.parametrize(("text", "line"), [('{"a": 1}\n{"a": 2\n{"a": 3}\n', 2), ('[{"a": 1},\n\n{"a": 2},', 3)])
def test_broken_json_names_its_line(text, line):
    with pytest.raises(ls.InputError, match=f"line {line}: .*JSON"):
        list(json_values(InputFile.open(file("a.json", text))))
