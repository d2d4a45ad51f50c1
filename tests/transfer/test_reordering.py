import numpy as np
from toy import treebank

import lingstruct as ls
from lingstruct.transfer.arc_order import order_in_translations, order_in_trees
from lingstruct.transfer.reordering import Reordering


def head_final(corpus):
    """Each sentence's words with every head after all its dependents."""

    def phrase(heads, word):
        return [it for below in np.flatnonzero(heads == word + 1) for it in phrase(heads, below)] + [word]

    return [phrase(np.array(heads), heads.index(0)) for heads in corpus.split(corpus.heads.tolist())]


def translated(source):
    orders = head_final(source)
    words = [
        [f"{it[::-1]}q" for it in np.array(words)[order]]
        for words, order in zip(source.sentences(), orders, strict=True)
    ]
    return ls.Bitext(source, ls.Corpus.from_sentences(words))


def test_subtrees_move_whole_and_other_heads_are_left_alone():
    words = ["she", "saw", "the", "dog", "of", "old", "men"]
    parsed = ls.Corpus.from_sentences(
        [words, ["go"]],
        upos=[["PRON", "VERB", "DET", "NOUN", "ADP", "ADJ", "NOUN"], ["VERB"]],
        heads=[[2, 0, 4, 2, 7, 7, 4], [0]],
        deprels=[["nsubj", "root", "det", "obj", "case", "amod", "nmod"], ["root"]],
    )
    offsets = {
        "nsubj pronoun predicate before": -5.0,
        "obj word predicate after": -1.0,
        "case word nominal before": 1.0,
    }
    assert " ".join(parsed.forms.take(Reordering(offsets).order(parsed)).tolist()) == "she the dog old men of saw go"
    assert Reordering({}).order(parsed).tolist() == list(range(8))


def test_word_order_is_read_from_translations_and_from_trees():
    source = treebank(300)
    ours, theirs = order_in_trees(source), order_in_translations(ls.project(translated(source)))
    assert (ours.verb, ours.adposition, ours.adjective) == ("SVO", "Prepositions", "Adjective-Noun")
    assert (theirs.verb, theirs.adjective) == ("SOV", "Adjective-Noun")
    assert not order_in_trees(source.select(np.arange(2)))


def test_links_refer_to_the_source_as_it_was_written():
    projection = ls.project(translated(treebank(300)))
    sure = projection.posteriors > 0.5
    sources = projection.source.forms.take(projection.source_words[sure]).tolist()
    targets = projection.target.forms.take(projection.target_words[sure]).tolist()
    assert np.mean([f"{source[::-1]}q" == target for source, target in zip(sources, targets, strict=True)]) > 0.98
    assert sure.sum() > 0.9 * projection.source.n_words
