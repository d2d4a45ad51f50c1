"""Tells what a column holds from its cells, so that only tags are ever taken for tags."""

from enum import Enum, auto

from lingstruct.corpus.tagsets import COARSE, UPOS
from lingstruct.formats.entity_tags import are_entity_tags

_UNIVERSAL = {*UPOS, *COARSE}
_PENN = (
    "CC CD DT EX FW IN JJ JJR JJS LS MD NN NNS NNP NNPS PDT POS PRP PRP$ RB RBR RBS RP SYM TO UH VB VBD VBG VBN VBP "
    "VBZ WDT WP WP$ WRB -LRB- -RRB-"
)
_RELATIONS = {"root", "nsubj", "sbj", "subj", "obj", "nmod", "amod"}
_FEW = 50  # cells, among which tags need not repeat


class Content(Enum):
    BLANK = auto()
    ENTITIES = auto()
    UNIVERSAL_TAGS = auto()
    PENN_TAGS = auto()
    OTHER_TAGS = auto()  # or so they look
    PROSE = auto()
    OTHER = auto()


def mostly(facts: list[bool]) -> bool:
    return 2 * sum(facts) > len(facts)


def content_of(cells: list[str], words: list[str]) -> Content:
    """`words` are those on the same lines, or none."""
    tags = [tag.strip() for cell in cells if cell not in ("_", "") for tag in cell.split("|")]
    if not tags:
        return Content.BLANK
    if are_entity_tags(tags):
        return Content.ENTITIES
    if mostly([len(cell.split()) > 1 for cell in cells]):
        return Content.PROSE
    named = [tag for tag in tags if any(map(str.isalnum, tag))]  # a period is a tag, but also ends lines of prose
    if mostly([tag.upper() in _UNIVERSAL for tag in named]):
        return Content.UNIVERSAL_TAGS
    penn = set(_PENN.split())
    if mostly([tag in penn for tag in named]):
        return Content.PENN_TAGS
    return Content.OTHER_TAGS if _look_like_tags(cells, words) else Content.OTHER


def _look_like_tags(cells: list[str], words: list[str]) -> bool:
    """Tags repeat or are in capitals. Numbers, features, relations and lemmas are none."""
    pairs = [(cell, word) for cell, word in zip(cells, words, strict=False) if cell != "_" and word.isalpha()]
    named = [cell for cell in cells if cell != "_"]
    if not mostly([any(map(str.isalpha, cell)) and "=" not in cell for cell in named]):
        return False
    if _RELATIONS & {cell.lower() for cell in cells}:
        return False
    if 2 * sum(word.lower()[:3] == cell.lower()[:3] for cell, word in pairs) >= max(len(pairs), 1):
        return False
    variety = len(set(named)) / max(len(set(words)), 1)
    if mostly([cell.isupper() for cell in named]):
        return len(named) < _FEW or variety < 0.8 or len(set(named)) < _FEW // 2
    return variety <= 0.5
