import subprocess
import sys
import unicodedata
from pathlib import Path

import pytest
from commands import EXAMPLES, conllu, file, refusal, run, text_of
from toy import is_tree, tags_of

import lingstruct as ls
from lingstruct.runtime import files

TEXT = "Zoë can’t visit the café (in Paris).\nShe’s  busy!\n\nSee https://example.org, مرحبا 🙂."


def test_the_output_passes_the_validator_and_restores_the_text(swedish):
    for model, path, language in ("en", file("a.txt", TEXT), "en"), (swedish, EXAMPLES / "story.txt", "sv"):
        run("annotate", model, path, "-o", "out.conllu")
        validator = [sys.executable, "-m", "udtools.cli", "--level", "2", "--lang", language, "out.conllu"]
        checked = subprocess.run(validator, capture_output=True, text=True)
        assert "PASSED" in checked.stdout + checked.stderr, checked.stderr
        texts = [line[9:] for line in text_of("out.conllu").splitlines() if line.startswith("# text = ")]
        assert " ".join(texts).split() == text_of(path).split()


def test_decomposed_accents_and_curly_apostrophes_get_the_same_tags():
    typed = unicodedata.normalize("NFD", TEXT)
    run("annotate", "en", file("typed.txt", typed), "-o", "typed.conllu")
    run("annotate", "en", file("plain.txt", TEXT.replace("’", "'")), "-o", "plain.conllu")
    assert tags_of(ls.read("typed.conllu")) == tags_of(ls.read("plain.conllu"))
    assert "".join(ls.read("typed.conllu").forms.tolist()) == "".join(typed.split())


def test_conllu_keeps_its_other_bytes_and_the_kept_tags():
    given = file("a.conllu", conllu("# c\n1 I NOUN _ _\n2 love _ _ _\n3 London _ _ _ Gloss=x\n3.1 y X _ _"))
    expected = "# c\n1 I PRON 2 nsubj\n2 love VERB 0 root\n3 London PROPN 2 obj Gloss=x|NE=B-LOC\n3.1 y X _ _"
    found, wanted = (
        [line.split("\t") for line in text.split("\n")]
        for text in (run("annotate", "en", given).stdout, conllu(expected))
    )
    wanted[1][2:6] = "I", "PRON", "PRP", "Case=Nom|Number=Sing|Person=1|PronType=Prs"
    wanted[2][2:6] = "love", "VERB", "VBP", "Mood=Ind|Number=Sing|Person=1|Tense=Pres|VerbForm=Fin"
    wanted[3][2:6] = "London", "PROPN", "NNP", "Number=Sing"
    assert found == wanted
    assert "\tNOUN\t" in run("annotate", "en", given, "--keep", "upos").stdout


def test_empty_input_and_an_empty_sentence():
    assert run("annotate", "en", "-", input="").stdout == ""
    assert ls.load("en").annotate(ls.Corpus.from_sentences([[], ["Hi"], []])).lengths.tolist() == [0, 1, 0]


def test_an_overlong_sentence_is_parsed_in_pieces():
    result = run("annotate", "en", file("a.txt", "dogs see cats and " * 200), "--format", "lines", "-o", "out.conllu")
    assert "Warning" in result.stderr
    assert is_tree(ls.read("out.conllu").heads.tolist())


def test_pieces_and_threads_do_not_change_the_output(swedish, monkeypatch):
    whole = run("annotate", swedish, EXAMPLES / "sv.txt", "--threads", 1).stdout
    monkeypatch.setattr(files, "BLOCK_BYTES", 500)
    assert run("annotate", swedish, EXAMPLES / "sv.txt", "--threads", 3).stdout == whole


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["cut.lstr", "a.txt"], "cut.lstr: is damaged"),
        (["english", "a.txt"], "nor a built-in model (en, "),
        (["en", "a.txt", "--format", "conllu"], "--format"),
        (["en", "a.txt", "--text-column", "x"], "applies only to reviews"),
    ],
)
def test_bad_input(swedish, arguments, message):
    file("cut.lstr", swedish.read_bytes()[:5000])
    file("a.txt", TEXT)
    assert message in refusal("annotate", *arguments, "-o", "out")


def test_help_imports_neither_numpy_nor_rich():
    imported = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "lingstruct", "--help"], capture_output=True, text=True
    )
    assert "bootstrap" in imported.stdout
    assert not {"numpy", "rich"} & set(imported.stderr.split())


def test_the_built_in_models_stay_under_20_megabytes():
    assert 0 < sum(path.stat().st_size for path in Path(ls.__file__).parent.rglob("*.lstr")) < 20e6
