"""Translation memories and localization files: TMX 1.1 to 1.4, and XLIFF 1.2 and 2."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from lingstruct.formats.input_file import InputFile
from lingstruct.formats.parallel.sides import Pairs, Sides, chosen_pairs
from lingstruct.formats.xml_events import element_from, xml_events

_CODES = {"bpt", "ept", "it", "ph", "ut", "x", "bx", "ex", "sc", "ec"}  # they hold the original's markup, not text
_BREAK = re.compile(r"<br\b|^\\n$|^lb$|^xlf:lb$|^x-(?:br|tab)$", re.IGNORECASE)
_HTML_TAG = re.compile(r"</?(?:(br|p|li|div)|[abiu]|em|strong|span|font|su[bp]|code)(?:\s[^<>]*)?/?>", re.IGNORECASE)
_LINE_BREAK = re.compile(r"(?<![ \t])[ \t]*+[\r\n]\s*")
_UNTRANSLATED = ("new", "needs-translation")


def tmx_pairs(file: InputFile, sides: Sides) -> Pairs:
    def units() -> Iterator[dict[str, str]]:
        events, source = xml_events(file), ""
        for event in events:
            if event[:2] == ("start", "header"):
                source = event.attributes.get("srclang", "").lower()
            elif event[:2] == ("start", "tu"):
                variants = element_from(event, events).findall("tuv")
                unit: dict[str, str] = {}
                for variant in sorted(variants, key=lambda it: _language(it).lower() != source):
                    unit.setdefault(_language(variant), _text(variant.find("seg")))
                yield unit

    return chosen_pairs(units(), sides, file.name)


def xliff_pairs(file: InputFile, sides: Sides) -> Pairs:
    def units() -> Iterator[dict[str, str]]:
        events, languages = xml_events(file), dict[str, str]()
        for event in events:
            if event.kind != "start":
                continue
            if event.value in ("xliff", "file"):
                languages |= event.attributes
            elif event.value in ("trans-unit", "unit") and event.attributes.get("translate") != "no":
                for source, target in _segments(element_from(event, events)):
                    first = _language(source) or languages.get("source-language") or languages.get("srcLang") or "?"
                    unit = {first: _text(source)}
                    if target is not None and target.get("state") not in _UNTRANSLATED:
                        second = _language(target) or languages.get("target-language") or languages.get("trgLang")
                        unit.setdefault(second or sides.target or "unnamed", _text(target))
                    yield unit

    return chosen_pairs(units(), sides, file.name)


def _segments(unit: Element) -> Iterator[tuple[Element, Element | None]]:
    """Suggestions and notes lie in other children of the unit."""
    segmented, target = unit.find("seg-source"), unit.find("target")
    if segmented is not None and target is not None and target.get("state") not in _UNTRANSLATED:
        targets = {mark.get("mid"): mark for mark in target.iterfind(".//mrk[@mtype='seg']")}
        if targets:
            yield from ((mark, targets.get(mark.get("mid"))) for mark in segmented.iterfind(".//mrk[@mtype='seg']"))
            return
    for segment in unit.findall("segment") or [unit]:
        if (source := segment.find("source")) is not None:
            yield source, segment.find("target")


def _language(element: Element) -> str:
    return element.get("xml:lang") or element.get("lang") or ""


def _text(segment: Element | None) -> str:
    """Also without the HTML that some tools leave escaped in it."""
    text = _HTML_TAG.sub(lambda tag: " " if tag[1] else "", "" if segment is None else _content(segment))
    return _LINE_BREAK.sub(" ", text).strip()


def _content(element: Element) -> str:
    if element.tag in _CODES:
        signs = (element.text, *map(element.get, ("type", "ctype", "subType", "equiv-text", "equiv")))
        return " " if any(sign and (sign.isspace() or _BREAK.search(sign)) for sign in signs) else ""
    if element.tag == "cp":  # a character that XML cannot hold, and so no letter
        return " "
    if element.get("mtype") == "x-sdl-deleted":
        return ""
    return (element.text or "") + "".join(_content(child) + (child.tail or "") for child in element)
