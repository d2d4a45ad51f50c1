import numpy as np
from toy import treebank

import lingstruct as ls
from lingstruct.transfer.clusters import cluster_jointly
from lingstruct.transfer.projection import Projection


def mirrored(source):
    """A translation that spells each word twice and each sentence backwards, and the links to it."""
    target = ls.Corpus.from_sentences([[2 * word for word in words[::-1]] for words in source.sentences()])
    places = np.concatenate([np.arange(n) for n in source.lengths])
    links = ls.Links(source.offsets, places, source.lengths.repeat(source.lengths) - 1 - places, np.ones(len(places)))
    return ls.Bitext(source, target), links


def test_tags_arcs_and_relations_follow_the_links():
    source = ls.Corpus.from_sentences(
        [["old", "dogs", "bark"]],
        upos=[["ADJ", "NOUN", "VERB"]],
        heads=[[2, 3, 0]],
        deprels=[["amod", "nsubj:x", "root"]],
    )
    projection = Projection.of([mirrored(source)])
    assert projection.tags(0.5).strings().tolist() == ["VERB", "NOUN", "ADJ"]
    assert np.argwhere(projection.arcs().reshape(4, 4)).tolist() == [[0, 1], [1, 2], [2, 3]]
    parsed = projection.target.replace(heads=np.array([0, 1, 1]))
    assert projection.relations(parsed, 0.5).tolist()[1:] == [{"nsubj"}, set()]


def test_two_sources_of_one_sentence_vote():
    parts = [mirrored(ls.Corpus.from_sentences([["a", "b"]], heads=[heads])) for heads in ([0, 1], [2, 0])]
    projection = Projection.of(parts)
    assert len(projection.target) == 1
    assert projection.arcs().reshape(3, 3).tolist() == [[0, 0.5, 0.5], [0, 0, 0.5], [0, 0.5, 0]]


def test_a_model_reads_another_language_through_joint_clusters():
    bitext, links = mirrored(treebank(300))
    ours, theirs = cluster_jointly(bitext.source, bitext.target, bitext, links, n_classes=8)
    assert theirs.classes == {2 * word: number for word, number in ours.classes.items()}
    tagger = ls.Tagger(templates=["cluster"], clusters=ours, order=0).fit(bitext.source)
    translated = tagger.with_clusters(theirs).predict(bitext.target)
    assert translated == [tags[::-1] for tags in tagger.predict(bitext.source)]
