"""The exceptions and warnings that tell users what is wrong with their input.

A message names a keyword in backticks, alone or with a value: `tag_column`, `unmarked="outside"`. The command
line shows its own option in that place.
"""

import re
from os import PathLike

# Joiners are needed by many scripts; these others could move the cursor or reorder the line.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\u2028-\u202e\u2066-\u2069]")


def printable(text: str, keep: str = "") -> str:
    """The text with its control characters, but for those in `keep`, written as escapes."""
    return _CONTROL.sub(lambda match: match[0] if match[0] in keep else ascii(match[0])[1:-1], text)


class InputError(ValueError):
    """Input that cannot be used. The message is one line: the place, the cause and the remedy."""

    def __init__(self, message: str, path: str | PathLike[str] | None = None, line: int | None = None):
        self.path, self.line = path, line
        place = ", ".join(str(part) for part in (path, line and f"line {line}") if part)
        super().__init__(printable(f"{place}: {message}" if place else message))


class NotFittedError(ValueError, AttributeError):
    """A model was used before training. The bases are those of scikit-learn's exception of this name."""


class InputWarning(UserWarning):
    """Input that can be used, but is probably not what was meant."""

    def __init__(self, message: str):
        super().__init__(printable(message))
