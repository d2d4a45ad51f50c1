"""The rules of docs/architecture.md that no linter checks, and the links between the manual's pages."""

import ast
import inspect
import re
from collections import defaultdict
from pathlib import Path

import pytest

import lingstruct as ls
from lingstruct.models.model import Model

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
PUBLIC = {name: getattr(ls, name) for name in ls.__all__}
MODELS = [value for value in PUBLIC.values() if isinstance(value, type) and issubclass(value, Model)]


def private_names(tree):
    """Those that a module defines, and those that it takes from other objects or modules."""
    defined, used = set(), set()
    for node in ast.walk(tree):
        match node:
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.Name(id=name, ctx=ast.Store()):
                defined.add(name)
            case ast.Attribute(value=ast.Name(id="self" | "cls"), attr=name, ctx=ast.Store()):
                defined.add(name)
            case ast.Attribute(attr=name):
                used.add(name)
            case ast.ImportFrom(names=names):
                used.update(alias.name for alias in names)
    return ({name for name in names if re.match(r"_[^_]", name)} for names in (defined, used))


def test_no_part_uses_the_private_names_of_another():
    defined, used = defaultdict(set), defaultdict(set)
    for path in (ROOT / "lingstruct").rglob("*.py"):
        part = path.relative_to(ROOT).parts[1]
        own, taken = private_names(ast.parse(path.read_text("utf-8")))
        defined[part] |= own
        used[part] |= taken
    ours = set().union(*defined.values())
    assert not {(part, name) for part in used for name in used[part] & ours - defined[part]}


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.__name__)
def test_a_model_is_at_most_three_classes_deep_and_documents_every_setting(model):
    assert sum(issubclass(base, Model) for base in model.__mro__) <= 3
    documented = " ".join(re.findall(r"^ *([\w, ]+):", inspect.getdoc(model), re.M))
    assert set(model().get_params(deep=False)) <= set(re.findall(r"\w+", documented))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_reference_names_all_that_is_public():
    assert set(PUBLIC) <= set(re.findall(r"`(\w+)`", Path(ROOT, "docs/reference.md").read_text("utf-8")))


def test_benchmarks_can_import_the_build_scripts():
    """Each folder's modules import one another by bare names, and some benchmarks use both folders."""
    bench, scripts = ({path.name for path in (ROOT / folder).glob("*.py")} for folder in ("bench", "scripts"))
    assert bench and scripts and not bench & scripts
