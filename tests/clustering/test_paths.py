from collections import Counter
from itertools import combinations

import numpy as np
import pytest
import toy
from commands import EXAMPLES, run, text_of

import lingstruct as ls
from lingstruct.clustering.paths import merged_paths, write_paths


def mutual_information(counts, groups):
    joint = np.array([[counts[np.ix_(a, b)].sum() for b in groups] for a in groups]) / counts.sum()
    expected = np.outer(joint.sum(axis=1), joint.sum(axis=0))
    return (joint[joint > 0] * np.log(joint[joint > 0] / expected[joint > 0])).sum()


def greedy_groups(counts, n_classes):
    """Every group that is formed when each merge is chosen by trying all."""
    groups, context = [(n,) for n in range(n_classes)], [(n,) for n in range(n_classes, len(counts))]
    formed = set(groups)
    while len(groups) > 1:
        merges = ([*(g for g in groups if g not in (a, b)), tuple(sorted(a + b))] for a, b in combinations(groups, 2))
        groups = max(merges, key=lambda merged: mutual_information(counts, merged + context))
        formed.add(groups[-1])
    return formed


@pytest.mark.parametrize("seed", range(4))
def test_each_merge_loses_the_least_mutual_information(seed):
    rng = np.random.default_rng(seed)
    counts = rng.integers(1, 60, (10, 10)) * (rng.random((10, 10)) < 0.7)
    paths = merged_paths(counts, 8)
    prefixes = {path[:n] for path in paths for n in range(len(path) + 1)}
    groups = {tuple(n for n, path in enumerate(paths) if path.startswith(prefix)) for prefix in prefixes}
    assert groups == greedy_groups(counts, 8)


def test_a_paths_file_holds_the_same_classes_and_the_counts():
    text = toy.treebank(100)
    clusters = ls.cluster(text, n_classes=6)
    write_paths(clusters, text, "paths")
    again = ls.Clusters.read("paths")
    assert sorted(map(sorted, again.members().values())) == sorted(map(sorted, clusters.members().values()))
    counts = {word: int(count) for _, word, count in map(str.split, text_of("paths").splitlines())}
    assert counts.items() <= Counter(text.forms.tolist()).items()


def test_the_command_writes_a_path_for_each_class():
    run("cluster", EXAMPLES / "en.txt", "--classes", 8, "--paths", "paths", "-o", "classes")
    assert ls.Clusters.read("paths").classes.keys() == ls.Clusters.read("classes").classes.keys()
    assert (ls.Clusters.read("paths").n_classes, ls.Clusters.read("paths", path_bits=1).n_classes) == (8, 2)
