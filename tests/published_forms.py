"""Writes pairs of sentences, English and Swedish unless told otherwise, in the forms that they are published in."""

import csv
import gzip
import json
import zipfile
from pathlib import Path
from xml.sax.saxutils import escape

import openpyxl
from commands import file

BOOKS = [("MAT", "Matt", 40), ("MRK", "Mark", 41), ("LUK", "Luke", 42)]
FORMS = {}


def form(write):
    """A form takes the pairs and the target's code, and gives the paths for `read_bitext`."""
    FORMS[write.__name__] = write
    return write


def lines(name, texts):
    return file(name, "".join(f"{text}\n" for text in texts))


def sides(pairs):
    return list(zip(*pairs, strict=True))


def table(name, rows, **dialect):
    with Path(name).open("w", newline="", encoding="utf-8-sig") as stream:
        csv.writer(stream, **dialect).writerows(rows)
    return [name]


def chapters(texts):
    """(book, chapter, [(verse, text)]) with 30 verses to a chapter, in three books."""
    size = -(-len(texts) // 3)
    for number, book in enumerate(BOOKS):
        own = texts[number * size : (number + 1) * size]
        for start in range(0, len(own), 30):
            yield book, start // 30 + 1, list(enumerate(own[start : start + 30], 1))


@form
def bars(pairs, code):
    return [lines("pairs.txt", map(" ||| ".join, pairs))]


@form
def bare_tsv(pairs, code):
    return [lines("pairs.tsv", map("\t".join, pairs))]


@form
def excel_tsv(pairs, code):
    return table("pairs.txt", pairs, delimiter="\t")


@form
def wide_csv(pairs, code):
    rows = [(number, target, "Le chien.", source, "ok") for number, (source, target) in enumerate(pairs)]
    return table("pairs.csv", [("id", code, "French", "English text", "notes"), *rows])


@form
def titled_csv(pairs, code):
    return table("pairs.csv", [("My sentences", ""), ("", ""), ("Source", "Translation"), *pairs], delimiter=";")


@form
def workbook(pairs, code):
    book = openpyxl.Workbook()
    for row in [("No.", "English", code), *((number, *pair) for number, pair in enumerate(pairs))]:
        book.active.append(row)
    book.save("pairs.xlsx")
    return ["pairs.xlsx"]


@form
def tatoeba(pairs, code):
    return [lines("pairs.tsv", (f"{n}\t{source}\t{n + 7}\t{target}" for n, (source, target) in enumerate(pairs)))]


@form
def json_lines(pairs, code):
    return [lines("pairs.jsonl", (json.dumps({"translation": {code: b, "en": a}}) for a, b in pairs))]


@form
def moses_zip(pairs, code):
    more = {"&": "&amp;", "'": "&apos;", '"': "&quot;", "|": "&#124;"}
    with zipfile.ZipFile("pairs.txt.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("README", "A corpus.")
        archive.writestr(f"News.en-{code}.ids", "1\t1\n")
        for language, texts in zip(["en", code], sides(pairs), strict=True):
            escaped = ("".join(more.get(it, it) for it in text) if "&" not in text else text for text in texts)
            archive.writestr(f"News.en-{code}.{language}", "\n".join(escaped))
    return ["pairs.txt.zip"]


@form
def leipzig(pairs, code):
    numbered = [[f"{n}\t{text}" for n, text in enumerate(texts, 1)] for texts in sides(pairs)]
    return [lines("en.txt", numbered[0]), lines("xx.txt", numbered[1])]


@form
def tmx(pairs, code):
    def variant(language, text):
        seg = f'<bpt i="1">&lt;b></bpt><hi>{escape(text[:3])}</hi><ept i="1">&lt;/b></ept>{escape(text[3:])}'
        return f'<tuv xml:lang="{language}"><note>A note.</note><seg>{seg}</seg></tuv>'

    units = "".join(f"<tu>{variant(code, b)}{variant('fr', 'Non.')}{variant('EN-US', a)}</tu>\n" for a, b in pairs)
    prolog = '<?xml version="1.0" encoding="UTF-16"?>\n<!DOCTYPE tmx SYSTEM "tmx14.dtd">'
    content = f'{prolog}<tmx version="1.4"><header srclang="*all*"/><body>{units}</body></tmx>'
    return [file("pairs.gz", gzip.compress(content.encode("utf-16")))]


@form
def xliff_1(pairs, code):
    units = "".join(
        f'<trans-unit id="1"><source><g id="1">{escape(b)}</g></source><target>{escape(a)}<ph id="2">{{0}}</ph>'
        "</target><alt-trans><target>A guess.</target></alt-trans></trans-unit>"
        for a, b in pairs
    )
    units += '<trans-unit id="2"><source>Ny.</source><target state="needs-translation">Ny.</target></trans-unit>'
    opening = (
        f'<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2"><file source-language="{code}" target-language="en">'
    )
    return [file("pairs.xlf", f"{opening}<body>{units}</body></file></xliff>")]


@form
def xliff_2(pairs, code):
    segments = "".join(
        f'<segment><source><pc id="1">{escape(a)}</pc></source><target>{escape(b)}</target></segment>'
        "<ignorable><source> </source></ignorable>"
        for a, b in pairs
    )
    opening = f'<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en" trgLang="{code}">'
    return [file("pairs.xml", f'{opening}<file id="f"><unit id="u">{segments}</unit></file></xliff>')]


@form
def usfm_folders(pairs, code):
    for folder, texts in zip(["en", "xx"], sides(pairs), strict=True):
        Path(folder).mkdir()
        file(f"{folder}/copr.htm", "<html>")
        books = {}
        for (book, *_), chapter, verses in chapters(texts):
            books.setdefault(book, f"\\id {book} A Bible\n\\h Title\n\\mt1 Title\n\\ip An \\bk introduction\\bk*.\n")
            books[book] += f"\\c {chapter}\n\\s1 A heading\n\\p\n"
            for verse, text in verses:
                first, space, rest = text.partition(" ")
                note = "\\f + \\fr 1:1 \\ft A note.\\f*"
                books[book] += f'\\v {verse} \\w {first}|strong="G1"\\w*{note}\n\\s A heading\n\\q1{space}{rest}\n'
        for book, content in books.items():
            file(f"{folder}/{book}.SFM", content)
    return ["en", "xx"]


def xml_bible(name, texts, root, chapter_of):
    return file(name, f"<{root}>{''.join(chapter_of(*it) for it in chapters(texts))}</{root}>")


@form
def ces_and_osis(pairs, code):
    def ces(book, chapter, verses):
        name = book[0].replace("MRK", "MAR")
        return "".join(f'<seg id="b.{name}.{chapter}.{n}" type="verse">\n\t{escape(it)}\n</seg>' for n, it in verses)

    def osis(book, chapter, verses):
        return "<title>A heading</title>" + "".join(
            f'<verse sID="v" osisID="{book[1]}.{chapter}.{n}"/>{escape(it)}<note><hi>A</hi>.</note><verse eID="v"/>x'
            for n, it in verses
        )

    return [xml_bible("en.xml", sides(pairs)[0], "cesDoc", ces), xml_bible("xx.xml", sides(pairs)[1], "osis", osis)]


@form
def usx_and_zefania(pairs, code):
    def usx(book, chapter, verses):
        return f'<book code="{book[0]}">A Bible</book><chapter number="{chapter}"/>' + "".join(
            f'<para style="p"><verse number="{n}" style="v"/>{escape(it)}</para><para style="s1">A heading</para>'
            for n, it in verses
        )

    def zefania(book, chapter, verses):
        content = "".join(f'<VERS vnumber="{n}">{escape(it)}<NOTE>A note</NOTE></VERS>' for n, it in verses)
        return f'<BIBLEBOOK bnumber="{book[2]}"><CHAPTER cnumber="{chapter}">{content}</CHAPTER></BIBLEBOOK>'

    return [xml_bible("en.usx", sides(pairs)[0], "usx", usx), xml_bible("xx.xml", sides(pairs)[1], "XMLBIBLE", zefania)]


@form
def usfx_zip_and_verse_list(pairs, code):
    def usfx(book, chapter, verses):
        content = "".join(f'<v id="{n}"/>{escape(it)}<f><ft>A note</ft></f><ve/>' for n, it in verses)
        return f'<book id="{book[0]}"><h>Title</h><c id="{chapter}"/><s>A heading</s><p>{content}</p></book>'

    with zipfile.ZipFile("en.zip", "w") as archive:
        archive.write(xml_bible("en_usfx.xml", sides(pairs)[0], "usfx", usfx))
        archive.writestr("BookNames.xml", '<BookNames><book code="MAT"/></BookNames>')
    listed = (f"{book[0]} {c}:{n} {it}" for book, c, verses in chapters(sides(pairs)[1]) for n, it in verses)
    return ["en.zip", lines("xx_vpl.txt", listed)]
