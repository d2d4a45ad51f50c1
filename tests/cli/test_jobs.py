"""Jobs that are killed, interrupted or out of disk."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from commands import BITEXT, EXAMPLES, file, refusal, run, text_of
from toy import treebank

import lingstruct as ls
from lingstruct.runtime import checkpoints

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")
COMMANDS = {
    "adagrad": ["train", "tagger", "train.conllu", "--dev", "train.conllu"],
    "asgd": ["train", "parser", "train.conllu", "--optimizer", "asgd", "--algorithm", "arc-eager", "--epochs", 4],
    "lbfgs": ["train", "tagger", "train.conllu", "--optimizer", "lbfgs", "--epochs", 8],
    "stream": ["train", "parser", "train.conllu", "--stream"],
    "pipeline": ["train", "pipeline", "train.conllu"],
    "cluster": ["cluster", EXAMPLES / "en.txt", "--classes", 8],
    "align": ["align", *BITEXT[1:]],
    "bootstrap": ["bootstrap", *BITEXT],
}


@pytest.fixture(autouse=True)
def training_data(in_empty_folder):
    ls.write(treebank(150), "train.conllu")


def start(*arguments, **options):
    return subprocess.Popen(
        [sys.executable, "-m", "lingstruct", *map(str, arguments)], stderr=subprocess.PIPE, text=True, **options
    )


def wait_for_checkpoint(process):
    while not [*Path().glob("out.checkpoints/[!.]*")]:
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.002)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_resumed_job_skips_what_was_done_and_gives_the_same_bytes(name, monkeypatch):
    saves, write, stop_at = [], checkpoints.write_model, None

    def counted(*arguments):
        write(*arguments)
        saves.append(None)
        if len(saves) == stop_at:
            raise KeyboardInterrupt

    monkeypatch.setattr(checkpoints, "write_model", counted)
    command = [*COMMANDS[name], "--checkpoint-every", 0]
    run(*command, "-o", "whole")
    total = len(saves)
    stop_at = total + total // 2
    with pytest.raises(AssertionError, match="Aborted"):
        run(*command, "-o", "out")
    run(*command, "-o", "out", "--resume")
    assert Path("out").read_bytes() == Path("whole").read_bytes()
    assert len(saves) == 2 * total
    assert not Path("out.checkpoints").exists()


def test_a_killed_process_resumes_but_not_with_other_options():
    command = ["train", "tagger", "train.conllu", "--epochs", 150]
    with start(*command, "--checkpoint-every", 0, "-o", "out") as process:
        wait_for_checkpoint(process)
        process.kill()
    assert not Path("out").exists()
    assert "other inputs or options" in refusal(*command, "--seed", 1, "-o", "out", "--resume")
    run(*command, "-o", "out", "--resume")
    run(*command, "-o", "whole")
    assert Path("out").read_bytes() == Path("whole").read_bytes()


def test_ctrl_c_stops_endless_training():
    command = ["train", "parser", "train.conllu", "--epochs", 10**6, "--checkpoint-every", 0, "-o", "out"]
    with start(*command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        wait_for_checkpoint(process)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1].endswith("Aborted!\n")


@pytest.mark.parametrize("command", [["train", "tagger", "train.conllu"], ["annotate", "en", "train.conllu"]])
def test_a_full_disk_leaves_the_old_file_whole(command):
    import resource

    file("out", "old")
    with start(
        *command, "-o", "out", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999))
    ) as process:
        assert process.stderr.read().splitlines()[-1] == "Error: out: File too large"
    assert text_of("out") == "old"
    assert sorted(path.name for path in Path().iterdir()) == ["out", "train.conllu"]
