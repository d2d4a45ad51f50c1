"""What the benchmarks share: the data folder, running a command, timing and Markdown tables."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path


def data_folder() -> Path:
    if "LINGSTRUCT_DATA" not in os.environ:
        sys.exit("Set LINGSTRUCT_DATA to the folder of corpora that docs/results.md describes.")
    return Path(os.environ["LINGSTRUCT_DATA"]).resolve()


@dataclass
class Run:
    output: str
    seconds: float
    peak_megabytes: float


def run(*command: object) -> Run:
    """Runs a command to its end and measures it. A failure ends the benchmark."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen([str(word) for word in command], stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            sys.exit(errors.read())
        return Run(output.read(), seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def lingstruct(*arguments: object) -> Run:
    return run(sys.executable, "-m", "lingstruct", *arguments)


def print_table(header: list[str], rows: list[list[object]]) -> None:
    """Prints a Markdown table, floats with one decimal."""
    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row), "|")
    print(flush=True)
