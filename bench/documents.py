"""`model(texts)` on 10,000 short texts, beside annotating the same texts as one file. One thread, CPU seconds."""

import re
import tempfile
import time
from pathlib import Path

from common import print_table
from segmenting_data import conllu

import lingstruct as ls


def seconds(function):
    times = []
    for _ in range(2):
        start = time.process_time()
        function()
        times.append(time.process_time() - start)
    return min(times)


def read_all(documents):
    return [[(word.text, word.start, word.upos, word.head) for word in document.words] for document in documents]


if __name__ == "__main__":
    model, texts = (
        ls.load("en", n_threads=1),
        re.findall("^# text = (.*)", conllu("en", "train"), re.MULTILINE)[:10_000],
    )
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "texts.txt")).write_text("\n\n".join(texts), "utf-8")
        as_file = seconds(lambda: ls.annotate_file(model, path, Path(folder, "texts.conllu"), format="text"))
    ways = {"model(texts)": lambda: model(texts), "The same, reading every word": lambda: read_all(model(texts))}
    rows = [[name, f"{(taken := seconds(way)):.2f}", f"{taken / as_file:.2f}"] for name, way in ways.items()]
    print_table(["", "Seconds", "Times the file's"], [["annotate_file", f"{as_file:.2f}", "1.00"], *rows])
