"""What a gazetteer's matches say of a text in which names are capitalized.

A gazetteer misses the same names every time, so a model that takes its misses for chance just learns the list.
Spelling tells where the other names are, and the matches then only have to teach their types.
"""

from collections.abc import Sequence

import numpy as np

from lingstruct.arrays import Bools, Floats, Ints, any_per_piece, offsets_of, ranges
from lingstruct.corpus import Corpus, Labels
from lingstruct.corpus.spans import Spans
from lingstruct.learn.entity_states import having

# Log-likelihoods beside that of O, chosen on the dev files of CoNLL-2002.
_NAME, _NO_NAME, _SPLIT_NAME = 3, -1, -3
_OTHER_ENDS, _OTHER_TYPE, _FALSE_MATCH = -2, -5, -8
_CAPITALIZED_NAMES = 0.7  # the least share of the matched names, for capitals to count
_FEWEST_TYPES = 3  # with fewer, most names are of none of them
_MOST_NAMES = 1.3  # times `entity_rate`; more words are capitalized where nouns are, or where not all names count


def match_likelihoods(
    corpus: Corpus, tags: Labels, allowed: Bools, states: Sequence[str], entity_rate: float
) -> Floats | None:
    """(words, states), given the states that these matches allow. None if capitals do not mark such entities."""
    names, unsure = _names(corpus)
    spans = Spans.from_tags(_one_tag(tags), corpus.offsets)
    lengths = spans.ends - spans.starts
    words = ranges(spans.starts, lengths)
    plausible = any_per_piece((names | unsure)[words], offsets_of(lengths))
    first_words = corpus.normalized.ids[spans.starts]
    capitalized = len(np.unique(first_words[plausible])) >= _CAPITALIZED_NAMES * len(np.unique(first_words))
    if not (capitalized and len(states) // 4 >= _FEWEST_TYPES and 0 < names.mean() <= _MOST_NAMES * entity_rate):
        return None

    inside = ~having(states, "O")
    logs: Floats = (np.select([names, unsure], [_NAME, 0], _NO_NAME)[:, None] * inside).astype(np.float32)
    follows_name = np.append(names & _before(names, corpus.offsets), False)
    logs[follows_name[:-1]] += _SPLIT_NAME * having(states, "BS")
    # A match within a longer name, as of a town in a club's, says nothing of that name's type.
    whole = words[np.repeat(plausible & ~follows_name[spans.starts] & ~follows_name[spans.ends], lengths)]
    types = np.repeat(allowed[whole, 1:].reshape(len(whole), len(states) // 4, 4).any(axis=2), 4, axis=1)
    logs[whole, 1:] = np.where(allowed[whole, 1:], 0, np.where(types, _OTHER_ENDS, _OTHER_TYPE))
    logs[whole, 0] = _FALSE_MATCH
    return logs


def _names(corpus: Corpus) -> tuple[Bools, Bools]:
    """The words that their capitals show to be in names, and those of which they cannot tell."""
    capital = corpus.normalized.test(lambda form: form[:1].isupper())
    small = corpus.normalized.test(lambda form: form[:1].islower())
    opens = ~_before(corpus.normalized.test(lambda form: form in ",(-" or any(map(str.isalnum, form))), corpus.offsets)
    types = corpus.lowered
    n_small, n_capital = (np.bincount(types.ids, it, len(types.values))[types.ids] for it in (small, capital & ~opens))
    common = n_small > np.where(opens, n_capital, 20 * n_capital)
    unsure = capital & ~common & opens & (n_capital == 0)
    return capital & ~common & ~unsure, unsure


def _before(flags: Bools, offsets: Ints) -> Bools:
    """Whether the word before, in the same sentence, has the flag."""
    shifted = np.append(False, flags)
    shifted[offsets] = False
    return shifted[:-1]


def _one_tag(tags: Labels) -> Labels:
    """A name that is listed with several types has the same ends with each."""
    return Labels.merged(tags.ids, (frozenset(sorted(given)[:1]) for given in tags.values))
