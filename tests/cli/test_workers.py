"""A real Dask scheduler and worker processes, on loopback."""

import socket
from pathlib import Path

import numpy as np
import pytest
from commands import BITEXT, EXAMPLES, refusal, run
from distributed import Client, LocalCluster
from toy import treebank

import lingstruct as ls
from lingstruct.alignment import grid
from lingstruct.clustering.bigrams import Bigrams
from lingstruct.formats import read_pieces
from lingstruct.runtime import files, workers

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(files, "BLOCK_BYTES", 1000)
    monkeypatch.setattr(grid, "_SHARD_CELLS", 2000)


@pytest.fixture(params=[False, True], ids=["steady", "a worker dies"])
def address(client, request, monkeypatch):
    """The scheduler's. A worker is killed once it holds data and has tasks."""
    submit, tasks = workers._submit, []

    def counted(*arguments):
        tasks.append(submit(*arguments))
        if request.param and len(tasks) == 7:
            tasks[1].result()
            for worker in client.cluster.workers.values():
                if worker.worker_address in client.who_has([tasks[1]])[tasks[1].key]:
                    worker.process.process._process.kill()
                    return tasks[-1]
            pytest.fail("no worker holds the result")
        return tasks[-1]

    monkeypatch.setattr(workers, "_submit", counted)
    if len(client.nthreads()) < 2:  # a nanny does not always manage to replace its worker
        client.cluster.scale(len(client.cluster.worker_spec) + 1)
    client.wait_for_workers(2, timeout=120)
    yield client.scheduler.address
    assert len(tasks) > 7


def test_annotations_and_links_equal_those_of_one_machine(address, swedish):
    for command in ["align", *BITEXT[1:]], ["annotate", swedish, EXAMPLES / "sv.txt"]:
        assert run(*command, "--scheduler", address).stdout == run(*command).stdout


def test_counts_equal_those_of_one_machine(address):
    alone = Bigrams.of(ls.read(EXAMPLES / "en.txt", format="lines"))
    with ls.use_workers(address):
        spread = Bigrams.of(read_pieces(EXAMPLES / "en.txt", format="lines"))
    assert spread.words == alone.words
    np.testing.assert_array_equal([spread.neighbors, spread.counts], [alone.neighbors, alone.counts])


def test_gradients_agree_to_rounding(address):
    tagger = ls.Tagger(optimizer="lbfgs", epochs=5)
    alone = tagger.fit(treebank(3000)).weights_["emissions"]
    with ls.use_workers(address):
        np.testing.assert_allclose(tagger.fit(treebank(3000)).weights_["emissions"], alone, atol=1e-3)


def test_clusters_are_as_good(address, data):
    corpus = ls.read(data / "ud/en/train.conllu.gz")

    def information(clusters):
        classes = np.array([clusters.classes.get(word, 64) for word in corpus.normalized.tolist()])
        joint = np.bincount(classes[:-1] * 65 + classes[1:], minlength=65**2).reshape(65, 65) / len(classes) + 1e-12
        return np.sum(joint * np.log2(joint / np.outer(joint.sum(1), joint.sum(0))))

    alone = ls.cluster(corpus, n_classes=64)
    with ls.use_workers(address):
        assert information(ls.cluster(corpus, n_classes=64)) > 0.99 * information(alone)


def test_a_job_whose_last_worker_is_gone_says_so_and_ends(monkeypatch):
    monkeypatch.setattr(workers, "POLL_SECONDS", 0.05)
    with (
        LocalCluster(n_workers=1, processes=False, protocol="tcp://", **LOOPBACK) as cluster,
        Client(cluster, set_as_default=False) as client,
        ls.use_workers(client),
    ):
        monkeypatch.setattr(workers, "WORKER_SECONDS", 0.2)
        cluster.sync(cluster.workers[0].close)
        with pytest.warns(RuntimeWarning, match="last worker"), pytest.raises(ConnectionError, match="no workers left"):
            list(workers.map_tasks(abs, [-1]))


def test_an_unreachable_scheduler(monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.5)
    Path("out").write_text("old")
    with socket.socket() as unused:  # bound, so that nothing else can be listening there
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        assert "cannot reach a scheduler" in refusal("align", *BITEXT[1:], "--scheduler", address, "-o", "out")
    assert Path("out").read_text() == "old"
