from contextlib import redirect_stderr
from types import SimpleNamespace

import lingstruct as ls
from lingstruct.runtime import progress


def test_a_log_gets_a_line_for_each_outer_task_and_note():
    written = []
    with redirect_stderr(SimpleNamespace(write=written.append, flush=lambda: None)), ls.show_progress():
        with progress.task("Outer", 2) as advance, progress.task("Inner"):
            advance(1)
            progress.note("A note.")
        with progress.task("Next"):
            pass
    assert "".join(written) == "Outer...\nA note.\nNext...\n"
