import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from commands import conllu, file, refusal, run

import lingstruct as ls
from lingstruct.runtime import checkpoints
from lingstruct.runtime.digests import digest


def interrupted(job):
    with suppress(KeyboardInterrupt), ls.checkpoints("states", every=0):
        job()
        raise KeyboardInterrupt
    assert [*Path("states").iterdir()]


def test_clustering_does_not_resume_from_other_text_with_the_same_frequencies():
    def classes(*sentences):
        return ls.cluster(ls.Corpus.from_sentences([it.split() for it in sentences] * 5), n_classes=2).classes

    interrupted(lambda: classes("a c", "a d", "b c", "b d"))
    with ls.checkpoints("states", resume=True):
        found = classes("a b", "a d", "c b", "c d")
    assert found["a"] == found["c"] != found["b"]


def test_a_changed_file_is_refused_though_its_size_and_time_are_the_same(monkeypatch):
    path = Path(file("a.conllu", conllu("1 dogs NOUN _ _\n2 bark VERB _ _")))
    command = "train", "tagger", path, "-o", "out", "--checkpoint-every", 0
    with monkeypatch.context() as patch:
        patch.setattr(ls.Tagger, "save", lambda *_: sys.exit(0))
        run(*command)
    before = path.stat()
    file(path, conllu("1 dogs VERB _ _\n2 bark NOUN _ _"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "other inputs or options; restore those, or leave out --resume" in refusal(*command, "--resume")


def test_the_draft_of_a_killed_first_save_does_not_block_resuming():
    Path("states").mkdir()
    file("states/.1a2b3c4d.checkpoint", "half")
    with ls.checkpoints("states", resume=True):
        assert checkpoints.Checkpoint("loop").load() is None
    assert not Path("states").exists()


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (np.zeros((2, 3)), np.zeros((3, 2))),
        (np.arange(5000), np.where(np.arange(5000) == 2500, 0, np.arange(5000))),
        (["ab", "c"], ["a", "bc"]),
        ([[1], [2, 3]], [[1, 2], [3]]),
        ({"a": {"X"}}, {"a": {"Y"}}),
        (ls.Corpus.from_sentences([["a"]], upos=[["X"]]), ls.Corpus.from_sentences([["a"]], upos=[["Y"]])),
        (ls.Tagger(order=1), ls.Tagger(order=2)),
    ],
)
def test_other_data_has_another_digest(first, second):
    assert digest(first) != digest(second)


def test_a_digest_depends_on_neither_threads_nor_the_order_of_sets():
    assert digest(ls.Tagger(n_threads=1)) == digest(ls.Tagger(n_threads=2))
    program = "from lingstruct.runtime.digests import digest; print(digest([set('abcdefgh')]))"
    other = subprocess.check_output([sys.executable, "-c", program], env=os.environ | {"PYTHONHASHSEED": "1"})
    assert other.decode().strip() == digest([set("abcdefgh")])
