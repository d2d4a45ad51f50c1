"""XML as a stream of events. No entity is expanded, and nothing is fetched."""

import codecs
import re
from collections.abc import Iterator
from typing import NamedTuple, NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from lingstruct.errors import InputError
from lingstruct.formats.input_file import InputFile

MAX_DEPTH = 200
MAX_TAG_BYTES = 1 << 24

_PROLOG = re.compile(r"(?:\s+|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*(?:\[.*?\]\s*)?>)*+<(?:\w+:)?(\w+)[\s>/]", re.DOTALL)


class Event(NamedTuple):
    """`kind` is `start`, `end` or `text`. `value` is the element's name without any prefix, or the text."""

    kind: str
    value: str
    attributes: dict[str, str]
    line: int


def xml_start(file: InputFile) -> str:
    """The beginning of the file, decoded well enough to see its markup."""
    is_wide = file.start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return file.start[: 1 << 16].decode("utf-16" if is_wide else "utf-8-sig", "replace")


def root_of(file: InputFile) -> str | None:
    """The name of the root element in lower case, if the file begins as XML does."""
    root = _PROLOG.match(xml_start(file))
    return root[1].lower() if root else None


def xml_events(file: InputFile) -> Iterator[Event]:
    """An encoding that the file declares counts for more than the user's."""
    declared = re.match(r"\s*<\?xml[^>]*encoding", xml_start(file))
    parser = expat.ParserCreate(None if declared else file.encoding)
    events, depth = list[Event](), 0

    def refuse(message: str) -> NoReturn:
        raise InputError(message, file.name, parser.CurrentLineNumber)

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        if (depth := depth + 1) > MAX_DEPTH:
            refuse(f"elements are nested over {MAX_DEPTH} deep; check that they are closed")
        events.append(Event("start", name.rpartition(":")[2], attributes, parser.CurrentLineNumber))

    def end(name: str) -> None:
        nonlocal depth
        depth -= 1
        events.append(Event("end", name.rpartition(":")[2], {}, parser.CurrentLineNumber))

    def entity(name: str, *_: object) -> None:
        refuse(f"the XML entity {name!r:.40} is not expanded; write out its text, and delete any declaration of it")

    parser.buffer_text = parser.specified_attributes = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = lambda text: events.append(Event("text", text, {}, parser.CurrentLineNumber))
    parser.EntityDeclHandler = parser.SkippedEntityHandler = entity
    size = 0  # of an unfinished tag, which expat parses again with each block
    for number, block in enumerate(file.data()):
        try:
            parser.Parse(block.lstrip() if number == 0 else block, not block)
        except expat.ExpatError as error:
            message = f"this is not well-formed XML ({expat.ErrorString(error.code)})"
            raise InputError(f"{message}; correct it, or export it again", file.name, error.lineno) from None
        except InputError:
            raise
        except (ValueError, LookupError) as error:
            raise InputError(f"its encoding cannot be read ({error}); save it as UTF-8", file.name) from None
        size = 0 if events else size + len(block)
        if size > MAX_TAG_BYTES:
            refuse(f"a tag or comment is over {MAX_TAG_BYTES:,} bytes long; check that it is closed")
        yield from events
        events.clear()


def element_from(start: Event, events: Iterator[Event]) -> Element:
    """The element that this event starts, taken from the events that follow."""
    builder, depth = TreeBuilder(), 1
    builder.start(start.value, start.attributes)
    while depth:
        kind, value, attributes, _ = next(events)
        if kind == "text":
            builder.data(value)
        elif kind == "start":
            builder.start(value, attributes)
            depth += 1
        else:
            builder.end(value)
            depth -= 1
    return builder.close()
