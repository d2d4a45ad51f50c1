import gzip
from pathlib import Path

import numpy as np
import pytest
from commands import EXAMPLES, file, invoke, refusal, run, text_of

import lingstruct as ls
from lingstruct.alignment.sentences.pairing import pair_sentences

ENGLISH, SWEDISH = (text_of(EXAMPLES / name).splitlines() for name in ("en.txt", "sv.txt"))
PAIRS = list(zip(ENGLISH, SWEDISH, strict=True))


def written(result):
    return [tuple(line.split("\t")) for line in result.stdout.splitlines()]


def ciphered(n_sentences, seed=0):
    """Sentences and their word-for-word translations, with no letter in common."""
    rng = np.random.default_rng(seed)
    sentences = [rng.zipf(1.3, rng.integers(4, 30)) % 500 for _ in range(n_sentences)]
    source = [[f"w{word}" for word in words] for words in sentences]
    return source, [[chr(0x4E00 + word) * int(rng.integers(1, 4)) for word in words] for words in sentences]


def found_pairs(source, target):
    found = pair_sentences([ls.Corpus.from_sentences(source)], [ls.Corpus.from_sentences(target)])
    return {tuple(map(tuple, map(range, *pair))) for pair in zip(found.starts, found.ends, strict=True)}


def test_omissions_and_joins():
    source, target = ciphered(300)
    target[200:202] = [target[200] + target[201]]
    source[100], target[50] = source[0] + source[1], target[2] + target[3]  # a few words could hide in a neighbour
    del target[100], source[50]
    expected = {((n - (n > 50),), (n - (n > 100) - (n > 200),)) for n in range(300) if n not in (50, 100, 200, 201)}
    found = found_pairs(source, target)
    assert found - expected == {((199, 200), (199,))}
    assert len(expected - found) <= 2  # those beside an omission may be in doubt


@pytest.mark.parametrize("start", [0, 300, 600])
def test_a_long_omission_is_skipped(start):
    source, target = ciphered(1000)
    kept = [n for n in range(1000) if not start <= n < start + 400]
    found = found_pairs(source, [target[n] for n in kept])
    assert len(found ^ {((n,), (place,)) for place, n in enumerate(kept)}) < 10


def test_running_text_gives_the_pairs_of_the_lines():
    english, swedish = file("en.txt", " ".join(ENGLISH[:100] + ENGLISH[104:])), file("sv.txt", "\n".join(SWEDISH[3:]))
    result = run("align", "--sentences", english, swedish)
    assert len(set(written(result)) & set(PAIRS)) > 0.95 * max(len(written(result)), len(PAIRS) - 7)
    assert f"Found {len(written(result))} pairs" in result.stderr
    again = ls.read_bitext(file("pairs.tsv", result.stdout))
    assert again.target.sentences() == ls.align_sentences(english, swedish).target.sentences()


def test_files_are_matched_by_content_and_those_left_over_are_named():
    for folder, lines, names in ("en", ENGLISH, "abcdef"), ("sv", SWEDISH, "dafcb"):
        Path(folder).mkdir()
        file(f"{folder}/.DS_Store", b"\0\xff")
        for number, name in enumerate(names):
            file(f"{folder}/{name}.txt", " ".join(lines[50 * number : 50 * number + 50]))
    result = run("align", "--sentences", "en", "sv")
    assert len(set(written(result)) & set(PAIRS)) > 0.95 * max(len(written(result)), 250)
    assert f"found no translation of {Path('en', 'f.txt')}\n" in result.stderr


@pytest.mark.parametrize("size", [1, 2, 5])
def test_very_short_documents(size):
    paths = file("en.txt", " ".join(ENGLISH[:size])), file("sv.txt", " ".join(SWEDISH[:size]))
    assert written(run("align", "--sentences", *paths)) == PAIRS[:size]


def test_unrelated_documents_do_not_pass_in_silence():
    shuffled = np.random.default_rng(0).permutation(SWEDISH).tolist()
    result = invoke("align", "--sentences", file("en.txt", " ".join(ENGLISH)), file("sv.txt", " ".join(shuffled)))
    assert "check that the documents translate each other" in result.stderr


def test_bad_input():
    text, empty = file("en.txt", ENGLISH[0]), file("sv.txt", "\n")
    assert "sv.txt: there is no text" in refusal("align", "--sentences", text, empty, "-o", "out")
    assert "needs SOURCE and TARGET" in refusal("align", "--sentences", text)
    assert "--words applies to words" in refusal("align", "--sentences", text, text, "--words", "out")


def test_news_in_another_script(data):
    paths = (data / f"bitext/en-ka/ntrex/{name}.txt.gz" for name in ("en", "ka"))
    sides = [gzip.decompress(path.read_bytes()).decode().splitlines() for path in paths]
    kept = [np.flatnonzero(row > 0.04) for row in np.random.default_rng(0).random((2, len(sides[0])))]
    found = found_pairs(*([side[n].split() for n in numbers] for side, numbers in zip(sides, kept, strict=True)))
    right = sum(kept[0][[*source]].tolist() == kept[1][[*target]].tolist() for source, target in found)
    assert right > 0.98 * len(found)
    assert right > 0.95 * len(np.intersect1d(*kept))


def test_bootstrap_takes_documents():
    sides = file("en.txt", " ".join(ENGLISH[5:])), file("sv.txt", " ".join(SWEDISH[:-5]))
    run("bootstrap", "--documents", *sides, "-o", "model")
    assert [word.upos for word in ls.load("model")("Jag har en hund.").words][:2] == ["PRON", "VERB"]
    assert "sv.txt" in run("info", "model").stdout
