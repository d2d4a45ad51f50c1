"""Runs each page's `sh` and `python` examples in order, and follows its links."""

import re
import shlex
import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest
from commands import EXAMPLES, file, run

import lingstruct as ls

ROOT = EXAMPLES.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page):
    shutil.copytree(EXAMPLES, "examples")
    names = {}
    for language, code in re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text("utf-8"), re.S | re.M):
        for line in code.splitlines() if language == "sh" else []:
            run_line(line)
        if language == "python" and ("import torch" not in code or find_spec("torch")):
            exec(code, names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_the_reference_names_all_that_is_public():
    assert set(ls.__all__) <= set(re.findall(r"`(\w+)`", Path(ROOT, "docs/reference.md").read_text("utf-8")))
