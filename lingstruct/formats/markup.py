"""Names the kinds of marked-up text that must not be taken for prose."""

import re
from typing import NamedTuple


class Markup(NamedTuple):
    name: str
    remedy: str
    line: int


class _Kind(NamedTuple):
    name: str
    suffixes: tuple[str, ...]
    telltale: str  # near the start of the file
    remedy: str = "save its text as a plain text file"


_AS_PAIRS = "give it to `bootstrap` or `align` as parallel text"
_TOP_LINES = 30
_KINDS = (
    _Kind("a TMX translation memory", (".tmx",), r"\A\s*<[\s\S]*?(?<=<)tmx[ >]", _AS_PAIRS),
    _Kind("XLIFF", (".xlf", ".xliff", ".sdlxliff", ".mqxliff"), r"\A\s*<[\s\S]*?(?<=<)xliff[ >]", _AS_PAIRS),
    _Kind("HTML", (".html", ".htm", ".xhtml"), r"(?i)\A\s*<(?:!doctype html|html|head|body|div|p|h[1-6]|article)[ >]"),
    _Kind("XML", (".xml",), r"\A\s*<(?:\?xml |!DOCTYPE |[\w:]+\s[^<>]*xmlns)"),
    _Kind("USFM", (), r"(?m)^\\(?:id [A-Z0-9]{3}|[cv] \d)"),
    _Kind("RTF", (".rtf",), r"\A\{\\rtf"),
    _Kind("LaTeX", (".tex",), r"(?m)^\\(?:documentclass|begin\{document\})"),
    _Kind("subtitles", (".srt", ".vtt"), r"\AWEBVTT|\d\d:\d\d[,.]\d+ --> \d"),
    _Kind("a gettext catalogue", (".po", ".pot"), r'(?m)^msgid "', "convert it to TMX or XLIFF, or save its text"),
)
_TAG = re.compile(r"\s*</?[A-Za-z][\w:-]*(?:\s[^<>]*)?/?>")
_INLINE_TAG = re.compile(r"</(?:a|b|i|p|em|strong|span|div|li|td|ref|font)>|<br ?/?>", re.IGNORECASE)


def markup_in(lines: list[tuple[int, str]], suffix: str, inline_tags: bool = False) -> Markup | None:
    """The markup of a file that begins with these numbered lines, none of them blank."""
    top = "\n".join(line[:1000] for _, line in lines[:_TOP_LINES])
    for kind in _KINDS:
        if match := re.search(kind.telltale, top):
            return Markup(kind.name, kind.remedy, lines[top.count("\n", 0, match.start())][0])
        if suffix in kind.suffixes and lines:
            return Markup(kind.name, kind.remedy, lines[0][0])
    tagged = [number for number, line in lines if _TAG.match(line) or (not inline_tags and _INLINE_TAG.search(line))]
    if len(tagged) > 1 and 2 * len(tagged) > len(lines):
        return Markup("XML or HTML", "save its text as a plain text file", tagged[0])
    return None
