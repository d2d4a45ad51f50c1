"""Which of a file's languages is the source, and which the target."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lingstruct.errors import InputError
from lingstruct.languages import language_code
from lingstruct.runtime import progress

Pair = tuple[str, str]
Pairs = Iterator[Pair]


@dataclass(frozen=True)
class Sides:
    """The languages that are wanted.

    Without a source, it is English if the file has that, and else its first language. Without a target, it is the
    file's only other language.
    """

    source: str | None = None
    target: str | None = None

    def among(self, tags: Sequence[str]) -> tuple[int, int] | None:
        """The places of the source and the target, if these tags tell."""
        places = dict(enumerate(tags))
        source = _best(places, self.source or "en")
        if source is not None and self.source is None and _best({source: tags[source]}, self.target) is not None:
            source = None  # English is wanted as the target
        target = _best({place: tag for place, tag in places.items() if place != source}, self.target)
        if source is None and self.source is None:
            source = next((place for place in places if place != target), None)
        others = [place for place in places if place != source]
        if self.target is None and len(others) == 1:
            target = others[0]
        return None if source is None or target is None else (source, target)

    def refusal(self, tags: Sequence[str], name: str, what: str = "languages") -> InputError:
        """Why a file with these tags will not do."""
        listed = f"has the {what} {', '.join(repr(tag[:30]) for tag in tags[:20])}" if tags else "has no text"
        if self.source and _best(dict(enumerate(tags)), self.source) is None:
            remedy = "choose the source among them with `source_language`"
            return InputError(f"{listed}, but not the source's, {self.source}; {remedy}", name)
        missing = f", but no pairs with {self.target}" if self.target else ""
        return InputError(f"{listed}{missing}; choose the translation with `target_language`", name)


def _best(tags: dict[int, str], wanted: str | None) -> int | None:
    """The very tag, such as pt-BR, or else the first of the same language."""
    if wanted is None:
        return None
    exact = [place for place, tag in tags.items() if tag.lower().replace("_", "-") == wanted.lower().replace("_", "-")]
    alike = (place for place, tag in tags.items() if language_code(tag) == language_code(wanted))
    return exact[0] if exact else next(alike, None)


def chosen_pairs(units: Iterator[dict[str, str]], sides: Sides, name: str) -> Pairs:
    """The pairs among units that each give a text in some languages. A unit that lacks either is skipped."""
    seen: dict[str, None] = {}
    places: dict[tuple[str, ...], tuple[int, int] | None] = {}
    targets: set[str | None] = set()
    n_pairs = n_units = 0
    for unit in units:
        tags, n_units = tuple(unit), n_units + 1
        if tags not in places:
            seen |= dict.fromkeys(tags)
            places[tags] = found = sides.among(tags)
            if found:
                sides = Sides(sides.source or tags[found[0]], sides.target)
                targets.add(language_code(tags[found[1]]))
            if sides.target is None and (len(targets) > 1 or len(tags) > 2):
                raise sides.refusal(list(seen), name)
        if found := places[tags]:
            n_pairs += 1
            yield unit[tags[found[0]]], unit[tags[found[1]]]
    if not n_pairs:
        raise sides.refusal(list(seen), name)
    if n_pairs < n_units:
        progress.note(f"{name}: {n_units - n_pairs:,} of {n_units:,} units lack one of the two languages")
