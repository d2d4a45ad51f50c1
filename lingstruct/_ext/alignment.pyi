from lingstruct.arrays import Floats, Ints

N_MOVES: int
STEM_LENGTH: int

def index_cells(
    source: Ints, target: Ints, by_word: Ints, first_target: Ints, first_cell: Ints, n_target_words: int
) -> tuple[Ints, Ints]: ...
def spelling_similarity(source_letters: Ints, target_letters: Ints, sources: Ints, targets: Ints) -> Floats: ...
def posteriors(
    sentences: Ints,
    offsets: Ints,
    first_cell: Ints,
    cells: Ints,
    weights: Floats,
    source_tokens: Floats,
    target_tokens: Floats,
    moves: Floats,
    threshold: float,
    either: bool,
) -> tuple[Ints, Floats, Floats]: ...
