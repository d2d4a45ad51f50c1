"""Progress of long work. The library reports it; it is drawn only inside `with show_progress():`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

from lingstruct.errors import printable

if TYPE_CHECKING:
    from rich.progress import Progress

_display: "ContextVar[Progress | None]" = ContextVar("display", default=None)
_notes: ContextVar[Callable[[str], None] | None] = ContextVar("notes", default=None)


@contextmanager
def show_progress(reword: Callable[[str], str] = str) -> Iterator[None]:
    """Draws bars on standard error or, where that is no terminal, prints a line as each task starts.

    Args:
        reword: applied to each note before it is printed.
    """
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    display = Progress(
        *columns,
        TimeElapsedColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    )
    token = _display.set(display)
    notes = _notes.set(lambda text: console.out(printable(reword(text), keep="\n"), highlight=False))
    try:
        yield
    finally:
        _notes.reset(notes)
        _display.reset(token)


@contextmanager
def task(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Yields a function that takes the amount of work just done. Tasks within a task are not shown."""
    display = _display.get()
    if display is None:
        yield lambda amount: None
        return
    description = printable(description)
    if display.disable:
        display.console.out(f"{description}...", highlight=False)
    else:
        display.start()
    bar = display.add_task(description, total=total)
    token = _display.set(None)
    try:
        yield lambda amount: display.advance(bar, amount)
    finally:
        _display.reset(token)
        if not display.disable:
            display.stop()
        display.remove_task(bar)


def note(text: str) -> None:
    """Tells the user one line, if progress is being shown."""
    if (tell := _notes.get()) is not None:
        tell(text)
