import json
import shutil
from copy import copy
from itertools import pairwise
from pathlib import Path
from statistics import NormalDist
from types import SimpleNamespace

import numpy as np
import pytest
import tiny_encoder
import toy
from hypothesis import given
from hypothesis import strategies as st

import lingstruct as ls
from lingstruct._ext import int8
from lingstruct.encoder import hub
from lingstruct.encoder.heads import halfway, head
from lingstruct.encoder.pieces import windows

SENTENCES = [["the", "dog", "sees", "Kamo", "."], ["a", "bird"], [], ["fish"] * 9]


def encode(name, sentences, precision="float32", **settings):
    corpus = ls.Corpus.from_sentences(sentences)
    return ls.Encoder(name, precision=precision, **settings).encode(corpus).astype(np.float32)


def stock_vectors(name, words, layers):
    """By transformers' own tokenizer and whole model, one sentence at a time."""
    import torch
    import transformers

    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_file=f"{name}/tokenizer.json")
    inputs = tokenizer(words, is_split_into_words=True, return_tensors="pt")
    with torch.no_grad():
        states = transformers.AutoModel.from_pretrained(name)(inputs["input_ids"], output_hidden_states=True)
    mixed, owners = np.mean([states.hidden_states[it][0].numpy() for it in layers], axis=0), np.array(inputs.word_ids())
    return np.array([mixed[owners == word].mean(axis=0) for word in range(len(words))])


@pytest.mark.parametrize("kind", ["xlm-roberta", "bert", "distilbert"])
def test_vectors_are_those_of_the_stock_model(kind):
    name = tiny_encoder.make("encoder", kind)
    expected = np.concatenate([stock_vectors(name, words, [1, 2]) for words in SENTENCES if words])
    np.testing.assert_allclose(encode(name, SENTENCES), expected, atol=0.003)
    for precision in "bfloat16", "int8":
        assert 0.003 < np.abs(encode(name, SENTENCES, precision) - expected).max() < 0.1


@pytest.mark.parametrize("precision", ["float32", "int8"])
def test_a_sentence_does_not_depend_on_its_batch(tiny, precision):
    sentences = toy.treebank(60).sentences()
    alone = np.concatenate([encode(tiny, [words], precision) for words in sentences])
    np.testing.assert_allclose(encode(tiny, sentences, precision), alone, atol=0.003)


@given(st.integers(1, 400), st.integers(8, 60))
def test_windows_give_every_piece_one_vector_with_context(length, size):
    found = windows(length, size)
    assert [piece for it in found for piece in range(it.first, it.last)] == list(range(length))
    assert all(0 <= it.start <= it.first < it.last <= it.end <= min(it.start + size, length) for it in found)
    for earlier, later in pairwise(found):
        assert min(earlier.end - earlier.last, later.first - later.start) >= size // 8


def test_a_long_sentence_is_read_to_its_end(tiny):
    words = [word for sentence in toy.treebank(30).sentences() for word in sentence]
    found, last = encode(tiny, [words, ["a"]])[:-1], windows(len(words), 62)[-1]
    expected = stock_vectors(tiny, words[last.start :], [1, 2])[last.first - last.start :]
    np.testing.assert_allclose(found[last.first :], expected, atol=0.003)


def test_every_word_gets_a_vector_and_marks_stay_text(tiny):
    found = encode(tiny, [["", "\x07", "\N{SNOWMAN}", "ab" * 45, "a," * 5000, "</s>", "<pad>"]])
    assert found.shape == (7, 32)
    assert (found.std(axis=1) > 0.1).all()
    np.testing.assert_array_equal(encode(tiny, [["</s>"]]), encode(tiny, [["< / s >"]]))
    assert encode(tiny, []).shape == (0, 32)


def test_a_remembered_sentence_is_not_encoded_again(tiny):
    expected, memory = encode(tiny, SENTENCES), {}
    with ls.remember_vectors(memory):
        np.testing.assert_array_equal(encode(tiny, SENTENCES * 2), np.tile(expected, (2, 1)))
        assert len(memory) == 3
        memory.update({key: bytes(len(value)) for key, value in memory.items()})
        assert not encode(tiny, SENTENCES[:2]).any()
        assert encode(tiny, SENTENCES[:2], layers=[3]).any()


def test_a_model_refuses_another_encoder_but_not_a_copy(tiny):
    corpus = ls.Corpus.from_sentences(SENTENCES)
    ls.Encoder(tiny).save("encoder.lstr")
    moved = ls.load("encoder.lstr").set_params(name=shutil.copytree(tiny, "copy"))
    np.testing.assert_array_equal(moved.encode(corpus), ls.Encoder(tiny).encode(corpus))
    tiny_encoder.make("copy", seed=1)
    with pytest.raises(ls.InputError, match="copy: is not the encoder that the model was trained with"):
        moved.encode(corpus)


def test_no_code_from_the_folder_runs(tiny):
    import safetensors.torch
    import torch

    folder = Path(shutil.copytree(tiny, "own"))
    (folder / "code.py").write_text("open('ran', 'w')")
    config = json.loads((folder / "config.json").read_text())
    config |= {"auto_map": {"AutoModel": "code.Model"}, "attn_implementation": "someone/kernel"}
    (folder / "config.json").write_text(json.dumps(config | {"_attn_implementation_internal": "someone/kernel"}))
    np.testing.assert_array_equal(encode("own", SENTENCES), encode(tiny, SENTENCES))
    (folder / "config.json").write_text(json.dumps(config | {"model_type": "own"}))
    with pytest.raises(ls.InputError, match="none of the text encoders"):
        encode("own", SENTENCES)
    torch.save(safetensors.torch.load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    with pytest.raises(ls.InputError, match=r"has no model\.safetensors"):
        encode("own", SENTENCES)
    assert not Path("ran").exists()


@pytest.mark.parametrize("damaged", ["model.safetensors", "tokenizer.json", "config.json"])
def test_a_damaged_file_gives_one_line(tiny, damaged):
    path = Path(shutil.copytree(tiny, "own"), damaged)
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(ls.InputError, match=r"^own: cannot be used as an encoder: .*copy the folder again$"):
        encode("own", SENTENCES)


def test_wrong_settings_are_named(tiny, monkeypatch):
    for settings, message in [
        ({"layers": [4]}, "it has 3 layers"),
        ({"layers": [0]}, "`layers` must"),
        ({"precision": "int4"}, "`precision` must"),
        ({"device": "abacus"}, "cannot use the device 'abacus'"),
    ]:
        with pytest.raises(ValueError, match=message):
            encode(tiny, SENTENCES, **settings)
    with pytest.raises(ls.InputError, match="neither a folder nor a name"):
        encode("./no/such/folder", SENTENCES)
    monkeypatch.setattr(hub, "find_spec", lambda name: None)
    with pytest.raises(ls.InputError, match=r"pip install 'lingstruct\[encoder\]'"):
        encode(tiny, SENTENCES)


@pytest.fixture
def stand_in_hub(tiny, monkeypatch, capsys):
    """It serves the files in `folder` as some/encoder, unless it is `down`. `said` is what came before each."""
    import huggingface_hub

    repository = Path("cache/models--some--encoder").resolve()
    (repository / "snapshots/abc").mkdir(parents=True)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text("abc")
    state = SimpleNamespace(folder=Path(shutil.copytree(tiny, "served")), down=(), said={})

    def metadata(url):
        if "asking" in state.down:
            raise OSError("no route\nto host")
        if "/some/encoder/" not in url or not (state.folder / url.rpartition("/")[2]).exists():
            error = OSError("not found")
            error.response = SimpleNamespace(status_code=404)
            raise error
        return SimpleNamespace(size=10**6)

    def download(name, filename):
        if filename in state.down:
            raise OSError("no route\nto host")
        state.said[filename] = capsys.readouterr().err
        return shutil.copy(state.folder / filename, repository / "snapshots/abc")

    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(repository.parent))
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setattr(huggingface_hub, "get_hf_file_metadata", metadata)
    return state


def test_a_download_is_announced_and_then_works_offline(tiny, stand_in_hub):
    with pytest.raises(ls.InputError, match="has no open model of this name"):
        encode("some/other", SENTENCES)
    for stand_in_hub.down in ["asking"], ["model.safetensors"]:
        with pytest.raises(ls.InputError, match=r"^some/encoder: could not be downloaded \(no route\); check the"):
            encode("some/encoder", SENTENCES)
    stand_in_hub.down = []
    np.testing.assert_array_equal(encode("some/encoder", SENTENCES), encode(tiny, SENTENCES))
    assert stand_in_hub.said["config.json"].startswith("Downloading some/encoder (3 MB)")
    stand_in_hub.down = ["asking"]
    np.testing.assert_array_equal(encode("some/encoder", SENTENCES), encode(tiny, SENTENCES))


def test_weights_are_fetched_in_shards_but_only_as_safetensors(tiny, stand_in_hub):
    import transformers

    (stand_in_hub.folder / "model.safetensors").rename(stand_in_hub.folder / "pytorch_model.bin")
    with pytest.raises(ls.InputError, match="other formats can run code"):
        encode("some/encoder", SENTENCES)
    transformers.AutoModelForMaskedLM.from_pretrained(tiny).save_pretrained(stand_in_hub.folder, max_shard_size="60KB")
    np.testing.assert_array_equal(encode("some/encoder", SENTENCES), encode(tiny, SENTENCES))
    assert "pytorch_model.bin" not in stand_in_hub.said


def test_integer_kernels_agree_with_numpy():
    rng = np.random.default_rng(0)
    rows, gain, shift = (rng.normal(size=shape).astype(np.float32) for shape in [(5, 77), 77, 77])
    codes, steps = np.empty((5, 77), np.int8), np.empty(5, np.float32)
    int8.quantize(rows, gain, shift, codes, steps)
    assert (np.abs(codes).max(axis=1) == 127).all()
    assert (np.abs(codes * steps[:, None] - (rows * gain + shift)) <= 0.501 * steps[:, None]).all()
    found, expected = np.empty_like(rows), codes * steps[:, None] * gain + shift
    int8.rescale(codes.astype(np.int32), steps, gain, shift, False, found)
    np.testing.assert_allclose(found, expected, atol=1e-5)
    int8.rescale(codes.astype(np.int32), steps, gain, shift, True, found)
    np.testing.assert_allclose(found, expected * np.vectorize(NormalDist().cdf)(expected), atol=1e-3)


@pytest.mark.skipif(not int8.has_tiles(), reason="the processor has no AMX")
@pytest.mark.parametrize("n_rows", [1, 32, 75, 1100])
def test_tiles_multiply_exactly(n_rows):
    pytest.importorskip("transformers")
    from lingstruct.encoder.int8 import panels_of

    rng = np.random.default_rng(n_rows)
    codes, weights = (rng.integers(-127, 128, (size, 192), np.int8) for size in (n_rows + -n_rows % int8.BLOCK, 96))
    steps = [rng.normal(size=size).astype(np.float32) / 100 for size in (n_rows, 96, 96)]
    found, expected = np.empty((2, n_rows, 96), np.float32)
    int8.multiply(codes, panels_of(weights), *steps, True, found)
    int8.rescale(codes[:n_rows].astype(np.int32) @ weights.T.astype(np.int32), *steps, True, expected)
    np.testing.assert_array_equal(found, expected)


def test_a_head_goes_halfway_back_even_if_it_has_learnt_new_labels(tiny):
    corpus = ls.Encoder(tiny).annotate(toy.treebank(20))
    start = head(ls.GraphParser, hidden=8, epochs=1).fit(corpus)
    renamed = corpus.replace(deprels=[it.replace("det", "det:new") for it in corpus.deprels.strings().tolist()])
    trained = copy(start).set_params(warm_start=True).fit(renamed)
    mixed, table = halfway(start, trained), "network output"
    np.testing.assert_allclose(2 * mixed.weights_[table], start.weights_[table] + trained.weights_[table], atol=1e-5)
    before, after, found = (it.labeller_.chain_.weights[table] for it in (start, trained, mixed))
    known = before.shape[1]
    assert known < after.shape[1]
    np.testing.assert_allclose(2 * found, np.hstack([before + after[:, :known], after[:, known:]]), atol=1e-5)
