from hypothesis import given
from hypothesis import strategies as st

from lingstruct.corpus.column import Column
from lingstruct.corpus.slices import Slices, interleave

# Few letters, so that strings repeat and share their beginnings; NUL, since it adds nothing to a key.
STRINGS = st.text("\0aé", max_size=20)


@given(st.lists(STRINGS))
def test_equal_slices_and_no_others_share_an_id(strings):
    column = Slices.of(strings * 2).column()
    assert column.values == list(dict.fromkeys(strings))
    assert column.tolist() == strings * 2


def test_ids_survive_the_growth_of_the_table():
    strings = [f"{number % 5000:0{number % 13}}" for number in range(20_000)] * 2
    column = Slices.of(strings).column()
    assert column.values == list(dict.fromkeys(strings))
    assert column.tolist() == strings


@given(st.lists(st.tuples(STRINGS, STRINGS)))
def test_interleaving_equals_joining_row_by_row(rows):
    parts = [Slices.of([left for left, _ in rows]), "|", Column.of(right for _, right in rows)]
    assert interleave(parts).decode() == "".join(map("|".join, rows))
