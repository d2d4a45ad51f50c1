"""The other queries of `ls.Chain` and `ls.Tree`, as ratios to the release 7a3ffd0 in the same run.

One thread, CPU time, float32, and the sentence lengths of ud/en/test. speed.py says where the release comes from.
"""

import json
import sys
from functools import partial
from operator import methodcaller

import numpy as np
from decoders_timing import shortest

import lingstruct as ls

TAGS, RELATIONS, BATCH = 17, 37, 32
QUERIES = {
    "argmax()": methodcaller("argmax"),
    "marginals()": methodcaller("marginals"),
    "gradient()": lambda structure: list(structure.gradient()[1].values())[-1],
    "entropy()": methodcaller("entropy"),
    "max_marginals()": methodcaller("max_marginals"),
    "top_k(5)": lambda structure: structure.top_k(5)[1],
    "sample(1)": methodcaller("sample", 1),
    "sample(10)": methodcaller("sample", 10),
}
draw = partial(np.random.default_rng(0).standard_normal, dtype=np.float32)


def labelled(shape, lengths):
    return ls.Tree(draw(shape), lengths, label_scores=draw((*shape, RELATIONS)), n_threads=1)


def batches(lengths):
    """Each kind of structure and its words. Label scores are large, so those have fewer sentences."""
    yield ls.Chain(draw((lengths.sum(), TAGS)), draw((TAGS, TAGS)), lengths, n_threads=1), lengths.sum()
    yield ls.Tree(draw(((lengths + 1) ** 2).sum()), lengths, n_threads=1), lengths.sum()
    some = lengths[::8]
    yield labelled((((some + 1) ** 2).sum(),), some), some.sum()
    few = lengths[:: len(lengths) // BATCH][:BATCH]
    yield labelled((BATCH, few.max() + 1, few.max() + 1), few), few.sum()


def measure(lengths):
    """In either version: for each structure and query, the seconds a word, and a digest of the answer."""
    figures = []
    for structure, words in batches(np.array(lengths)):
        for name, query in QUERIES.items():
            answer = query(structure).astype(float)
            digest = 0.0 if name.startswith("sample") else np.square(answer[np.isfinite(answer)]).sum()
            figures += [shortest(partial(query, structure), 0.03) / words, digest]
    return figures


def against_release():
    def in_version(version):
        return json.loads(speed.python(version, __file__, "--measure", json.dumps(LENGTHS.tolist()))[0][-1])

    times, digests = np.reshape(speed.both(in_version), (-1, len(QUERIES), 2, 2)).transpose(2, 1, 0, 3)
    if not np.allclose(digests[..., 0], digests[..., 1], rtol=1e-4):
        sys.exit("The release gives other answers.")
    rows = [
        [f"`{name}`", *(f"{1e9 * now:,.0f} ({before / now:.{int(before < 10 * now)}f}x)" for before, now in row)]
        for name, row in zip(QUERIES, times, strict=True)
    ]
    print_table(["Nanoseconds a word", "Chain", "Tree", "Labelled tree", "Labelled tree, padded"], rows)


def reading():
    """No query of a labelled tree can be quicker than one look at each label's score."""
    some = LENGTHS[::8]
    scores = draw((((some + 1) ** 2).sum(), RELATIONS))
    print_table(["NumPy's maximum of the label scores, ns a word"], [[1e9 * shortest(scores.max, 0.2) / some.sum()]])


def non_projective():
    tree = ls.Tree(draw(((LENGTHS + 1) ** 2).sum()), LENGTHS, projective=False, n_threads=1)
    names = ["argmax()", "marginals()", "entropy()", "top_k(5)", "sample(1)", "sample(10)"]
    times = [f"{1e9 * shortest(partial(QUERIES[name], tree), 0.2) / LENGTHS.sum():,.0f}" for name in names]
    print_table(["Non-projective trees", *(f"`{name}`" for name in names)], [["Nanoseconds a word", *times]])


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        print(json.dumps(measure(json.loads(sys.argv[2]))))
    else:
        # These need the present lingstruct, and the release runs this file too.
        import speed
        from common import print_table, run_parts, treebank

        LENGTHS = treebank("en", "test").lengths
        run_parts(__doc__, against_release, reading, non_projective)
