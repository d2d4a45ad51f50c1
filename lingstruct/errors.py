"""The exceptions and warnings that tell users what is wrong with their input."""

from os import PathLike


class InputError(ValueError):
    """Input that cannot be used. The message is one line: the place, the cause and the remedy."""

    def __init__(self, message: str, path: str | PathLike[str] | None = None, line: int | None = None):
        self.path, self.line = path, line
        place = ", ".join([str(path)] * bool(path) + [f"line {line}"] * bool(line))
        super().__init__(f"{place}: {message}" if place else message)


class NotFittedError(ValueError, AttributeError):
    """A model was used before training. The bases are those of scikit-learn's exception of this name."""


class InputWarning(UserWarning):
    """Input that can be used, but is probably not what was meant."""
