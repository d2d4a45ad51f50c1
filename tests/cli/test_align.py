import gzip
from pathlib import Path

import numpy as np
import pytest
from commands import EXAMPLES, file, invoke, refusal, run

import lingstruct as ls
from lingstruct.evaluate.alignment import alignment_scores

ENGLISH, SWEDISH = ((EXAMPLES / name).read_text("utf-8").splitlines() for name in ["en.txt", "sv.txt"])


@pytest.fixture(autouse=True)
def files(in_empty_folder):
    write("en.txt", ENGLISH)
    write("sv.txt", SWEDISH)


def write(name, lines, encoding="utf-8", end="\n"):
    Path(name).write_bytes("".join(line + end for line in lines).encode(encoding))


def align(*arguments):
    return invoke("align", *arguments)


def test_links_count_the_written_words_and_an_empty_side_keeps_its_line():
    write("en.txt", ["", "I have a dog.", *ENGLISH])
    write("sv.txt", ["Hej.", "Jag har en hund.", *SWEDISH])
    result = align("en.txt", "sv.txt", "--words", "words.tsv")
    lines = result.stdout.splitlines()
    assert len(lines) == len(ENGLISH) + 2
    assert lines[:2] == ["", "0-0 1-1 2-2 3-3 4-4"]
    assert Path("words.tsv").read_text("utf-8").splitlines()[1] == "I have a dog .\tJag har en hund ."
    assert "skipped 1 with an empty side" in result.stderr
    assert align("--tokenized", "words.tsv").stdout == result.stdout


def test_other_ways_to_save_the_text_give_the_same_links():
    expected = align("en.txt", "sv.txt").stdout
    write("windows.txt", SWEDISH, "utf-8-sig", "\r\n")
    write("both.txt", map("{} ||| {}".format, ENGLISH, SWEDISH))
    Path("en.txt.gz").write_bytes(gzip.compress(Path("en.txt").read_bytes()))
    assert align("en.txt.gz", "windows.txt").stdout == align("both.txt").stdout == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["en.txt", "short.txt"], f"en.txt has {len(ENGLISH)} lines but short.txt has 5"),
        (["en.txt", "latin.txt"], "--encoding"),
        (["en.txt", "missing.txt"], "missing.txt"),
        (["en.txt"], "expected two sides"),
        (["empty.txt", "empty.txt"], "no sentence pair"),
        (["en.txt", "sv.txt", "--words", "out.words", "-o", "nowhere/out"], "nowhere/out"),
    ],
)
def test_bad_input_gives_one_line_and_no_output(arguments, message):
    write("short.txt", SWEDISH[:5])
    write("latin.txt", ["Blå."] * len(ENGLISH), "latin-1")
    write("empty.txt", [])
    result = align("-o", "out", *arguments)
    assert result.exit_code == 1
    assert message in result.stderr.splitlines()[-1]
    assert not [*Path().glob("out*"), *Path().glob(".*")]


def test_error_rate_on_hansards(data):
    gold_folder = data / "align" / "hansards" / "en-fr"
    gold = ls.Links.read(gold_folder / "test.links.gz")
    parts = [ls.read_bitext(gold_folder / "test.en.txt.gz", gold_folder / "test.fr.txt.gz", tokenized=True)]
    for source in sorted((data / "bitext" / "en-fr").iterdir()):
        parts.append(ls.read_bitext(source / "en.txt.gz", source / "fr.txt.gz"))
    bitext = ls.Bitext.concatenate(parts)
    links = ls.Aligner().fit(bitext).align(bitext.select(np.arange(len(gold))))
    assert alignment_scores(gold, links).error_rate <= 8


def test_a_saved_aligner_links_new_pairs():
    run("align", EXAMPLES / "en.txt", EXAMPLES / "sv.txt", "--save", "aligner.lstr", "--symmetrize", "union")
    pairs = file("new.txt", "I see the dog . ||| hunden ser Jag .\n")
    assert {"0-2", "1-1", "3-0"} <= set(run("align", pairs, "--model", "aligner.lstr").stdout.split())
    assert "symmetrize union" in run("info", "aligner.lstr").stdout
    assert "is a pipeline" in refusal("align", pairs, "--model", "en")
    assert "is an aligner" in refusal("annotate", "aligner.lstr", EXAMPLES / "story.txt", "-o", "out")
