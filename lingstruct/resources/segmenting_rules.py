"""A user's rules for a segmenter, in the terms in which `lingstruct info` prints what one has learnt."""

from dataclasses import fields
from typing import Any

from lingstruct.errors import InputError
from lingstruct.formats.rows import column_key, read_rows, split_header
from lingstruct.runtime.atomic import PathLike
from lingstruct.runtime.files import name_of
from lingstruct.text.rules import Rules

_SWITCHES = {"yes": True, "true": True, "no": False, "false": False}
_HEADERS = ("rule", "rules", "kind", "name", "type")


def read_rules(path: PathLike, encoding: str | None = None) -> dict[str, Any]:
    """Reads lines of a kind of rule, a tab or a colon, and its entries: `not abbreviations<TAB>mar. dec.`"""
    is_switch = {field.name: isinstance(field.default, bool) for field in fields(Rules)}
    rules: dict[str, Any] = {}
    header, rows = split_header(read_rows(path, encoding), lambda cells: column_key(cells[0]) in _HEADERS)
    for number, cells in rows:
        if header is not None or len(" ".join(cells[1:2]).split()) > 1:  # later cells are notes
            cells = cells[:2]
        head, _, rest = cells[0].partition(":")
        name = "_".join(head.lower().split())
        if head.startswith("#"):
            continue
        key, name = name.replace("not_", "not ", 1), name.removeprefix("not_")
        if name not in is_switch and f"{name}s" in is_switch:
            key, name = f"{key}s", f"{name}s"
        values = [value for value in [rest.strip(), *cells[1:]] if value]
        entries = values if name == "divided" else " ".join(values).split()
        try:
            if name not in is_switch or not entries:
                raise ValueError(f"expected one of {', '.join(is_switch)}, then a tab and its entries")
            if is_switch[name]:
                rules[key] = _SWITCHES.get(" ".join(entries).lower(), " ".join(entries))
            else:
                rules.setdefault(key, []).extend(entries)
            Rules().changed({key: rules[key] if is_switch[name] else entries})
        except ValueError as error:
            raise InputError(f"{error}; correct the line", name_of(path), number) from None
    if not rules:
        raise InputError("holds no rules; write a line such as abbreviations<TAB>kl. nr.", name_of(path))
    return rules
