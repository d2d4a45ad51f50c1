"""No command overwrites what it was given, or ends well with part of its output missing."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import click
import pytest
from commands import conllu, file, refusal, run, text_of

import lingstruct as ls
from lingstruct.cli.reporting import with_options

GOLD = conllu("1 Dogs NOUN 2 nsubj\n2 bark VERB 0 root")
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX links, signals and limits")


@pytest.fixture(autouse=True)
def inputs(in_empty_folder):
    for name in "gold.conllu", "other.conllu":
        file(name, GOLD)


def launch(*arguments, unbuffered="", **options):
    command = [sys.executable, "-m", "lingstruct", *arguments]
    return subprocess.Popen(command, env=os.environ | {"PYTHONUNBUFFERED": unbuffered}, **options)


@pytest.mark.parametrize(
    "command",
    [
        "train tagger gold.conllu -o gold.conllu",
        "train parser other.conllu --dev gold.conllu -o ./gold.conllu",
        "train ner other.conllu --gazetteer gold.conllu -o gold.conllu",
        "train sentiment gold.conllu -o gold.conllu",
        "align other.conllu gold.conllu --words gold.conllu",
        "cluster gold.conllu -o gold.conllu",
        "show gold.conllu -o gold.conllu",
        "bootstrap --bitext other.conllu gold.conllu -o gold.conllu",
        "transfer de=gold.conllu -o gold.conllu",
        "review sentences en gold.conllu -o gold.conllu",
        "annotate gold.conllu other.conllu -o gold.conllu",
    ],
)
def test_an_output_never_replaces_an_input(command):
    assert "would overwrite gold.conllu" in refusal(*command.split())
    assert text_of("gold.conllu") == GOLD


@posix
@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_nor_through_a_link(link):
    link("gold.conllu", "link")
    assert "would overwrite" in refusal("train", "tagger", "gold.conllu", "-o", "link")
    assert "would overwrite" in refusal("train", "tagger", "link", "-o", "gold.conllu")


def test_nor_a_file_that_is_read_from_an_input_folder():
    Path("wals").mkdir()
    for name in "languages", "values", "codes":
        file(f"wals/{name}.csv", "ID\n")
    assert "both an input and an output" in refusal("transfer", "gold.conllu", "--wals", "wals", "-o", "wals/codes.csv")


@posix
def test_nor_the_file_behind_a_standard_stream():
    with Path("gold.conllu").open() as given, Path("gold.conllu").open("a") as appended:
        assert launch("train", "tagger", "-", "-o", "gold.conllu", stdin=given).wait() == 2
        assert launch("annotate", "en", "gold.conllu", stdout=appended).wait() == 2
    assert text_of("gold.conllu") == GOLD


def test_two_outputs_are_two_files():
    assert "same file" in refusal("align", "gold.conllu", "other.conllu", "--words", "./new", "-o", "new")
    assert "same file" in refusal("align", "gold.conllu", "other.conllu", "--words", "-")


def test_a_file_may_be_annotated_in_place_or_be_called_like_a_setting():
    ls.Tagger().fit([["Dogs", "bark"]], [["X", "Y"]]).save("model")
    run("annotate", "model", "gold.conllu", "-o", "gold.conllu")
    assert text_of("gold.conllu") == GOLD.replace("NOUN", "X").replace("VERB", "Y")
    run("show", "gold.conllu", "--language", "sv", "-o", file("sv", "old"))


def test_a_second_value_does_not_silently_replace_the_first():
    command = "train tagger gold.conllu --dev gold.conllu --dev other.conllu -o model"
    assert "--dev is given 2 times" in refusal(*command.split())


@posix
@pytest.mark.parametrize("command", ["cluster gold.conllu --min-count 1 --classes 2", "train tagger gold.conllu"])
def test_dev_stdout_appends(command):
    run(*command.split(), "-o", "alone")
    with Path(file("all", "earlier\n")).open("a") as appended:
        assert launch(*command.split(), "-o", "/dev/stdout", stdout=appended).wait() == 0
    assert Path("all").read_bytes() == b"earlier\n" + Path("alone").read_bytes()


@posix
@pytest.mark.parametrize(
    ("command", "unbuffered"), [("show big.conllu", "1"), ("show big.conllu", ""), ("align big.conllu big.conllu", "1")]
)
def test_a_full_disk_under_standard_output_is_an_error(command, unbuffered):
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999))

    file("big.conllu", GOLD * 100)
    with Path("out").open("w") as out:
        process = launch(*command.split(), unbuffered=unbuffered, stdout=out, stderr=subprocess.PIPE, preexec_fn=limit)
        assert process.communicate()[1].splitlines()[-1] == b"Error: File too large"
    assert process.returncode == 1


@posix
def test_kill_leaves_no_draft():
    with launch("align", "-", "-o", "out", stdin=subprocess.PIPE) as process:
        while not [*Path().glob(".*")]:
            assert process.poll() is None
            time.sleep(0.01)
        process.terminate()
        assert process.wait() == 128 + signal.SIGTERM
    assert sorted(os.listdir()) == ["gold.conllu", "other.conllu"]  # noqa: PTH208


def test_running_out_of_memory_is_one_line(monkeypatch):
    monkeypatch.setattr(ls.Tagger, "fit", lambda *_, **__: bytearray(1 << 60))
    assert refusal("train", "tagger", "gold.conllu", "-o", "model").startswith("Error: out of memory; try --stream")


def test_the_library_names_keywords_and_the_command_line_options():
    file("latin.conllu", GOLD.replace("Dogs", "Dögs"), "cp1252")
    with pytest.raises(ls.InputError, match="with `encoding`"):
        ls.read("latin.conllu")
    assert "with --encoding" in refusal("show", "latin.conllu")
    options = click.Option(["--threads", "n_threads"]), click.Option(["--use/--ignore", "ratings"])
    message = with_options(click.Command("", params=[*options]), "`n_threads=2`, `ratings=False` or `other`")
    assert message == "--threads 2, --ignore or `other`"


def test_terminal_escapes_in_users_text_are_shown_not_obeyed():
    escape = "\x1b]0;title\x07\x9b2J\u202e"
    file("odd.conllu", GOLD.replace("NOUN", f"X{escape}"))
    file("odd.tsv", f"bark\tVERB\nDogs\tNOUN\nx\t{escape}\n")
    results = [
        run("train", "tagger", "odd.conllu", "--dictionary", "odd.tsv", "-o", "model"),
        run("evaluate", "odd.conllu", "odd.conllu", "--labels"),
        run("info", "model"),
        run("info", "model", "--json"),
    ]
    for result in results:
        assert "title" in result.output.lower()
        assert not set("\x1b\x07\x9b\u202e") & set(result.output)
