import json
import pickle
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import toy

import lingstruct as ls
from lingstruct.runtime import storage

TRAIN = toy.treebank(50)


@pytest.fixture(scope="module")
def tagger():
    return ls.Tagger().fit(TRAIN)


@pytest.fixture
def path(tagger, tmp_path):
    tagger.save(tmp_path / "tagger.lstr")
    return tmp_path / "tagger.lstr"


def test_a_model_file_is_arrays_and_json(path):
    description = json.loads(safetensors.numpy.load_file(path)["model.json"].tobytes())
    assert description["facts"]["trained_on"] == [{"sentences": 50, "words": TRAIN.n_words}]


def test_the_same_model_gives_the_same_bytes(path, tmp_path):
    ls.load(path).save(tmp_path / "again.lstr")
    assert (tmp_path / "again.lstr").read_bytes() == path.read_bytes()


def test_a_lexicon_that_stages_share_is_stored_once(tmp_path):
    shared, own = dict.fromkeys(["dog", "cat", "cow"], "an animal"), {"dog": "a pet"}
    pipeline = ls.Pipeline(
        tagger=ls.Tagger(lexicons={"kind": shared}, epochs=1),
        parser=ls.ArcEagerParser(lexicons={"use": own, "class": shared}, epochs=1),
    )
    pipeline.fit(TRAIN).save(tmp_path / "both.lstr")
    assert (tmp_path / "both.lstr").read_bytes().count(b"an animal") == 1
    loaded = ls.load(tmp_path / "both.lstr")
    assert (loaded.tagger.lexicons_, loaded.parser.lexicons_) == ({"kind": shared}, {"use": own, "class": shared})


def test_quantized_weights_are_within_half_a_step(tagger, path, tmp_path):
    tagger.save(tmp_path / "small.lstr", quantize=True)
    exact, small = ls.load(path), ls.load(tmp_path / "small.lstr")
    for name, table in exact.weights_.items():
        roots = [np.sign(weights) * np.sqrt(np.abs(weights)) for weights in (small.weights_[name], table)]
        np.testing.assert_allclose(*roots, atol=np.abs(roots[1]).max() / 253)
    assert (tmp_path / "small.lstr").stat().st_size < 0.7 * path.stat().st_size


def test_any_damage_is_noticed(path):
    whole = path.read_bytes()
    places = np.random.default_rng(0).integers(len(whole), size=150).tolist()
    flipped = [whole[:i] + bytes([whole[i] ^ 0x40]) + whole[i + 1 :] for i in [*range(0, 600, 7), *places]]
    for damaged in b"", whole[:100], whole[:-1], pickle.dumps([1]), *flipped:
        path.write_bytes(damaged)
        with pytest.raises(ls.InputError, match=r"tagger\.lstr: is damaged"):
            ls.load(path)


def test_weights_that_do_not_fit_are_refused(tagger, path):
    stored = tagger.stored()
    stored.weights = {**stored.weights, "emissions": stored.weights["emissions"][:3]}
    storage.write_model(stored, path)
    with pytest.raises(ls.InputError, match="do not fit"):
        ls.load(path)


def test_a_later_format_asks_for_an_upgrade(tagger, path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(storage, "FORMAT_VERSION", storage.FORMAT_VERSION + 1)
        tagger.save(path)
    with pytest.raises(ls.InputError, match="upgrade"):
        ls.load(path)


def test_a_failed_save_leaves_the_old_file_whole(tagger, path, monkeypatch):
    before, write = path.read_bytes(), Path.write_bytes

    def fill_the_disk(self, data):
        write(self, data[:100])
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(OSError, match=r"No space.*tagger\.lstr"):
        tagger.save(path, quantize=True)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("share", [0, 0.1, 1])
@pytest.mark.parametrize("installed", [False, True])
def test_sparse_and_dense_tables_come_back_as_they_were(path, share, installed):
    rng = np.random.default_rng(0)
    table = (rng.normal(size=(37, 3)) * (rng.random((37, 3)) < share)).astype(np.float32)
    arrays = {"flags": np.array([True, False]), "keys": np.arange(3, dtype=np.uint64), "none": np.zeros((0, 2))}
    for stored in (
        storage.Stored("x", {}, {"t": table}, arrays),
        storage.quantized(storage.Stored("x", {}, {"t": table})),
    ):
        storage.write_model(stored, path)
        again = storage.read_model(path, installed=installed)
        assert type(again.weights) is type(stored.weights)
        np.testing.assert_equal([dict(again.weights), again.arrays], [dict(stored.weights), stored.arrays])


def test_a_quantized_model_stays_small_and_answers_as_its_file_does(tagger, path):
    small, size = tagger.quantized(), path.stat().st_size
    small.save(path)
    assert path.stat().st_size < 0.7 * size
    for copy in ls.load(path), pickle.loads(pickle.dumps(small)):
        assert copy.predict_marginals(TRAIN) == small.predict_marginals(TRAIN)
    assert small.partial_fit(TRAIN).score(TRAIN) > 0.95


def test_a_file_does_not_tell_the_order_of_the_text(path):
    keys = safetensors.numpy.load_file(path)["emissions.keys"]
    assert (keys[:-1] < keys[1:]).all()
