"""What the marks and labels in a picture mean."""

from collections.abc import Collection

from lingstruct.corpus.tagsets import TAG_NAMES

_RELATIONS = {
    "acl": "clause that describes a noun",
    "advcl": "adverbial clause",
    "advmod": "adverbial word",
    "amod": "adjective of a noun",
    "appos": "apposition",
    "aux": "helping verb",
    "case": "preposition or postposition",
    "cc": "conjunction",
    "ccomp": "clause as object",
    "clf": "classifier",
    "compound": "part of a compound",
    "conj": "further item of a list",
    "cop": "linking verb",
    "csubj": "clause as subject",
    "dep": "unspecified",
    "det": "determiner",
    "discourse": "interjection or filler",
    "dislocated": "moved to the edge",
    "expl": "dummy pronoun",
    "fixed": "part of a fixed phrase",
    "flat": "part of a name",
    "goeswith": "piece of a word",
    "iobj": "indirect object",
    "list": "entry of a list",
    "mark": "word that opens a clause",
    "nmod": "noun that describes a noun",
    "nsubj": "subject",
    "nummod": "number of a noun",
    "obj": "object",
    "obl": "adverbial noun",
    "orphan": "left by an ellipsis",
    "parataxis": "loosely joined clause",
    "punct": "punctuation",
    "reparandum": "slip that is corrected",
    "root": "main word",
    "vocative": "one who is addressed",
    "xcomp": "complement with no subject of its own",
}
_ENTITIES = {"PER": "person", "ORG": "organization", "LOC": "place", "MISC": "other name"}


def legend(labels: Collection[str], has_trees: bool, has_entities: bool, unsure_below: float | None) -> str:
    """HTML that explains only what the page shows."""
    marks = []
    if has_trees:
        marks.append("An arrow leads from a head to its dependent.")
    if has_entities:
        marks.append("B- begins a name, and I- goes on with it.")
    if unsure_below is not None:
        marks.append(f'<span class="unsure">A percentage</span> is a confidence under {unsure_below:.0%}.')
    lists = [
        "".join(f"<div><dt>{label}</dt> <dd>{names[label]}</dd></div>" for label in names if label in labels)
        for names in (TAG_NAMES, _RELATIONS, _ENTITIES)
    ]
    content = " ".join(marks) + "".join(f"<dl>{entries}</dl>" for entries in lists if entries)
    return f'<details class="legend" open><summary>Legend</summary>{content}</details>' if content else ""
