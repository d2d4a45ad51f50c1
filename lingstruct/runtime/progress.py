"""Progress of long work. The library reports it; it is drawn only inside `with show_progress():`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import cached_property
from typing import TYPE_CHECKING

from lingstruct.errors import printable

if TYPE_CHECKING:
    from rich.progress import Progress


class _Display:
    """Standard error. rich is slow to import, so only a terminal gets it, and only once there is something to show."""

    def __init__(self, reword: Callable[[str], str]):
        self.reword, self.is_terminal = reword, False
        with suppress(AttributeError, ValueError):  # it may be missing, closed, or a stand-in that only writes
            self.is_terminal = sys.stderr.isatty()

    @cached_property
    def bars(self) -> "Progress":
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

        columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
        return Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)

    def tell(self, line: str) -> None:
        if self.is_terminal:
            self.bars.console.out(line, highlight=False)  # above any bar
        elif sys.stderr is not None:
            print(line, file=sys.stderr, flush=True)


_display: ContextVar[_Display | None] = ContextVar("display", default=None)
_within_task: ContextVar[bool] = ContextVar("within_task", default=False)


@contextmanager
def show_progress(reword: Callable[[str], str] = str) -> Iterator[None]:
    """Draws bars on standard error or, where that is no terminal, prints a line as each task starts.

    Args:
        reword: applied to each note before it is printed.
    """
    token = _display.set(_Display(reword))
    try:
        yield
    finally:
        _display.reset(token)


@contextmanager
def task(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Yields a function that takes the amount of work just done. Tasks within a task are not shown."""
    display = _display.get()
    if display is None or _within_task.get():
        yield lambda amount: None
        return
    with ExitStack() as stack:
        stack.callback(_within_task.reset, _within_task.set(True))
        if display.is_terminal:
            bar = display.bars.add_task(printable(description), total=total)
            stack.callback(display.bars.remove_task, bar)
            stack.enter_context(display.bars)
            yield lambda amount: display.bars.advance(bar, amount)
        else:
            display.tell(f"{printable(description)}...")
            yield lambda amount: None


def note(text: str) -> None:
    """Tells the user one line, if progress is being shown."""
    if (display := _display.get()) is not None:
        display.tell(printable(display.reword(text), keep="\n"))
