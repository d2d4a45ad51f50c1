"""Runs the command line within the test's process, on files in the current folder."""

import json
from pathlib import Path

from click.testing import CliRunner

from lingstruct.cli import main

EXAMPLES = Path(__file__).parents[1] / "examples"
BITEXT = "--bitext", EXAMPLES / "en.txt", EXAMPLES / "sv.txt"


def invoke(*arguments, input=None):
    return CliRunner().invoke(main, list(map(str, arguments)), input, catch_exceptions=False)


def run(*arguments, input=None):
    result = invoke(*arguments, input=input)
    assert result.exit_code == 0, result.stderr
    return result


def refusal(*arguments):
    """The one line with which the command fails, having left no file behind."""
    before = {*Path().iterdir()}
    result = invoke(*arguments)
    assert result.exit_code != 0
    assert {*Path().iterdir()} == before
    last = result.stderr.splitlines()[-1]
    assert last.startswith("Error: ")
    return last


def scores(gold, predicted, *options):
    return json.loads(run("evaluate", gold, predicted, "--json", *options).stdout)


def file(name, content, encoding="utf-8"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return name


def text_of(name):
    return Path(name).read_bytes().decode()


def conllu(text):
    """Ten columns from rows of ID FORM UPOS HEAD DEPREL [MISC] between spaces, in which ~ is a space."""

    def row(line):
        if not line or line.startswith("#"):
            return line
        number, form, upos, head, relation, misc = [*line.split(), "_"][:6]
        return "\t".join([number, form.replace("~", " "), "_", upos, "_", "_", head, relation, "_", misc])

    return "".join(row(line.strip()) + "\n" for line in text.strip().split("\n")) + "\n"
