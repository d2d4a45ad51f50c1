from lingstruct.arrays import Floats, Ints

def information(
    item_offsets: Ints, item_sentences: Ints, sentence_offsets: Ints, partners: Ints, n_partners: int
) -> Floats: ...
