"""Runs each page's `sh` and `python` examples in order: those of this manual, and those of released ones."""

import os
import re
import shlex
import shutil
import subprocess
from importlib.util import find_spec

import pytest
from commands import EXAMPLES, file, run

ROOT = EXAMPLES.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RELEASES = ["7a3ffd0"]


def run_line(line):
    match shlex.split(line, comments=True):
        case ["lingstruct", *arguments, ">", output]:
            file(output, run(*arguments).stdout)
        case ["lingstruct", *arguments]:
            run(*arguments)
        case ["printf", text, ">", output]:
            file(output, text.replace(r"\t", "\t").replace(r"\n", "\n"))
        case words:
            assert words[:1] in ([], ["make"], ["pip"]), line


def run_examples(page):
    shutil.copytree(EXAMPLES, "examples")
    names = {}
    for language, code in re.findall(r"^```(sh|python)\n(.*?)^```", page, re.S | re.M):
        for line in code.splitlines() if language == "sh" else []:
            run_line(line)
        if language == "python" and ("torch" not in code or find_spec("torch")):
            exec(code, names)


def git(*arguments):
    return subprocess.run(["git", *arguments], cwd=ROOT, capture_output=True, encoding="utf-8").stdout


def released_pages():
    """There are none outside a clone with its history."""
    if not shutil.which("git"):
        return []
    names = {release: git("ls-tree", "--name-only", release, "README.md", "docs/").split() for release in RELEASES}
    return [f"{release}:{name}" for release in RELEASES for name in names[release] if name.endswith(".md")]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page):
    if page.name == "encoders.md" and "LINGSTRUCT_ENCODER" not in os.environ:
        pytest.skip("downloads a model: run `make test-encoder`")
    run_examples(page.read_text("utf-8"))


@pytest.mark.parametrize("page", released_pages())
def test_the_examples_of_a_release_still_run(page):
    run_examples(git("show", page))
