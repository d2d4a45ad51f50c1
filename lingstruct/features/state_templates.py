"""The arc-eager parser's templates."""

from collections.abc import Iterable


def _lines(text: str) -> tuple[str, ...]:
    return tuple(" ".join(template.split()) for template in text.replace("\n", ";").split(";") if template.strip())


def without_words(templates: Iterable[str]) -> list[str]:
    return [text for text in templates if not any(name in text for name in ("lower", "suffix", "shape", "lemmas"))]


_NEIGHBOURS = ("s0h", "s0l", "s0r", "n0l", "s0hh", "s0l2", "s0r2", "n0l2")

# After Zhang and Nivre (2011), with more of the context of both words, and with the markers that UD's trees hang
# below their nouns and verbs. The paragraphs read the buffer, both words, the tree of each, and both trees.
MOVES = _lines("""
    lower[n0] upos[n0]; upos[n0]; lower[n0+1]; upos[n0] upos[n0+1]; upos[n0] upos[n0+1] upos[n0+2]; lower[n0+2]
    upos[n0] upos[n0+1] upos[n0+2] upos[n0+3]; lower[n0] upos[n0+1]; upos[n0] lower[n0+1]; suffix3[n0] upos[n0]
    upos[n0+1]; upos[n0+2]

    upos[s0] upos[n0]; lower[s0] upos[s0] upos[n0]; upos[s0] lower[n0] upos[n0]; lower[s0] lower[n0]
    upos[s0] upos[n0] upos[n0+1]; upos[s0] upos[n0] distance[s0]; upos[s0] distance[s0]; upos[n0] distance[s0]
    lower[s0] distance[s0]; lower[n0] distance[s0]; upos[s0-1] upos[s0] upos[n0]; upos[s0] upos[s0+1] upos[n0]
    upos[s0] upos[n0-1] upos[n0]; upos[s0] upos[n0] lower[n0+1]; suffix2[s0] upos[s0] upos[n0]
    upos[s0] suffix2[n0] upos[n0]; suffix2[s0] suffix2[n0]; shape[s0] shape[n0] upos[s0] upos[n0]
    upos[s0] upos[n0] upos[n0+1] upos[n0+2]

    lower[s0] upos[s0]; upos[s0] relation[s0]; suffix3[s0] upos[s0]; lower[s0h]; lower[s0l]; lower[s0r]; lower[s1]
    upos[s0] upos[s0l] upos[s0l2]; upos[s0] upos[s0r] upos[s0r2]; upos[s0] upos[s0h] upos[s0hh]
    relation[s0] relation[s0h]; upos[s0] relation[s0l]; upos[s0] relation[s0r]; upos[s0] left_relations[s0]
    upos[s0] right_relations[s0]; lower[s0] left_relations[s0]; lower[s0] right_relations[s0]
    upos[s0] left_valency[s0]; upos[s0] right_valency[s0]; upos[s0] lower[s0m]; upos[s1] relation[s1] upos[s0]

    lower[n0l]; upos[n0] relation[n0l]; upos[n0] upos[n0l] upos[n0l2]; upos[n0] left_relations[n0]
    lower[n0] left_relations[n0]; upos[n0] left_valency[n0]; upos[n0] lower[n0m]
    upos[n0] relation[n0l] relation[n0l2]

    upos[s1] upos[s0] upos[n0] relation[s0]; upos[s0] relation[s0] upos[n0]; upos[s0] upos[s0l] upos[n0]
    upos[s0] upos[s0r] upos[n0]; upos[s0] upos[n0] upos[n0l]; upos[s0] upos[n0] lower[n0l]
    upos[s0] upos[n0] lower[n0m]; lower[s0] lower[n0m]; upos[s0] lower[s0m] upos[n0]; lower[s0m] lower[n0]
    lower[s0m] lower[n0m] upos[s0] upos[n0]; upos[s0] upos[n0] left_relations[n0]
    upos[s0] upos[n0] left_relations[s0]; upos[s0] upos[n0] right_relations[s0]; upos[s0] upos[n0] lower[n0e-1]
    relation[s0] relation[n0l] upos[s0] upos[n0]; lower[s0h] lower[n0m]; upos[s0] upos[n0] lower[s0e]
""")
LABELS = _lines("""
    upos[s0] upos[n0] label; lower[s0] upos[n0] label; upos[s0] lower[n0] label; upos[s0] label; upos[n0] label
    upos[s0] upos[n0] distance[s0] label; upos[s0] upos[n0] lower[n0l] label; upos[s0] upos[n0] lower[s0l] label
    upos[s0] upos[n0] left_relations[n0] label; upos[s0] upos[n0] left_relations[s0] label
    upos[s0] upos[n0] relation[s0r] label; upos[s0] upos[n0] upos[n0+1] label; upos[s0] upos[n0] relation[s0] label
    lower[s0] upos[n0] relation[n0l] label; suffix2[s0] upos[s0] upos[n0] label; upos[s0] suffix2[n0] upos[n0] label
    lower[s0m] upos[s0] label; lower[n0m] upos[n0] label; shape[s0] shape[n0] label
    upos[s0] right_relations[s0] label
""")
MORPHOLOGY = _lines("""
    subtag[n0] subtag[n0+1]; feats[n0]; lemmas[n0]; subtag[n0] subtag[n0+1] subtag[n0+2]; subtag[s0] subtag[n0]
    subtag[s0] upos[n0]; upos[s0] subtag[n0]; feats[s0] upos[n0]; upos[s0] feats[n0]; feats[s0] feats[n0]
    subtag[s0] subtag[n0] distance[s0]; subtag[s0] subtag[n0] subtag[n0+1]; lemmas[s0] subtag[n0]
    subtag[s0] lemmas[n0]; lemmas[s0] lemmas[n0]; upos[s0] upos[n0] agreement[s0] agreement[n0]; feats[s0]
    subtag[s0] relation[s0]; subtag[s0] left_relations[s0]; subtag[n0] left_relations[n0]
    subtag[s1] subtag[s0] subtag[n0]; subtag[s0] subtag[n0] relation[n0l]; lemmas[s0] lemmas[n0m]

    subtag[s0] subtag[n0] label; feats[s0] upos[s0] label; feats[n0] upos[n0] label; subtag[s0] upos[n0] label
    upos[s0] subtag[n0] label; lemmas[s0] subtag[n0] label; subtag[s0] lemmas[n0] label
    upos[s0] upos[n0] agreement[s0] agreement[n0] label; subtag[s0] feats[n0] label

    xpos[n0] xpos[n0+1]; xpos[n0] xpos[n0+1] xpos[n0+2]; xpos[s0] xpos[n0]; xpos[s0] xpos[n0] xpos[n0+1]
    xpos[s0] xpos[n0] distance[s0]; xpos[s1] xpos[s0] xpos[n0]; xpos[s0] xpos[n0] xpos[n0l]
    xpos[s0] xpos[s0l] xpos[n0]; xpos[s0] xpos[n0] label
""")

LEXICALIZED = (*MOVES, *LABELS)
DELEXICALIZED = tuple(without_words(LEXICALIZED))

# Half as many look-ups, for a treebank with XPOS tags and a parser with clusters.
QUICK = _lines("""
    lower[n0] upos[n0]; lower[n0+1]; xpos[n0] xpos[n0+1]; xpos[n0] xpos[n0+1] xpos[n0+2]; lower[n0] upos[n0+1]
    cluster[n0] upos[n0]; cluster[n0+1] upos[n0]; upos[n0] upos[n0+1] upos[n0+2] upos[n0+3]

    upos[s0] upos[n0]; xpos[s0] xpos[n0]; lower[s0] xpos[n0]; xpos[s0] lower[n0]; lower[s0] lower[n0]
    cluster[s0] cluster[n0]; cluster[s0] upos[n0]; upos[s0] cluster[n0]; xpos[s0] xpos[n0] xpos[n0+1]
    upos[s0] upos[n0] distance[s0]; xpos[s0] distance[s0]; upos[s0-1] upos[s0] upos[n0]; upos[s0] upos[s0+1] upos[n0]
    upos[s0] upos[n0-1] upos[n0]; upos[s0] upos[n0] lower[n0+1]; shape[s0] shape[n0] upos[s0] upos[n0]

    lower[s0] upos[s0]; xpos[s0] relation[s0]; cluster[s0] relation[s0r]; lower[s0] right_relations[s0]
    xpos[s0] left_relations[s0]; upos[s0] upos[s0r] upos[s0r2]; relation[s0] relation[s0h] upos[s0]
    upos[s0] lower[s0l]

    xpos[n0] left_relations[n0]; upos[n0] upos[n0l] upos[n0l2]; upos[n0] lower[n0l]; cluster[n0] relation[n0l]

    upos[s1] upos[s0] upos[n0] relation[s0]; xpos[s1] xpos[s0] xpos[n0]; upos[s0] relation[s0] upos[n0]
    xpos[s0] relation[s0l] xpos[n0]; upos[s0] relation[s0r] upos[n0]; upos[s0] upos[n0] lower[n0l]
    xpos[s0] xpos[n0] relation[n0l]; lower[s0] lower[n0m]; cluster[s0] lower[n0m]; upos[s0] lower[s0m] upos[n0]
    lower[s0m] lower[n0m] upos[s0] upos[n0]; upos[s0] upos[n0] left_relations[n0]
    upos[s0] upos[n0] left_relations[s0]; upos[s0] upos[n0] right_relations[s0]; upos[s0] upos[n0] lower[n0e-1]
    relation[s0] relation[n0l] upos[s0] upos[n0]

    upos[s0] upos[n0] label; xpos[s0] xpos[n0] label; lower[s0] upos[n0] label; upos[s0] lower[n0] label
    cluster[s0] upos[n0] label; upos[s0] cluster[n0] label; upos[s0] upos[n0] left_relations[n0] label
    upos[s0] upos[n0] left_relations[s0] label; upos[s0] right_relations[s0] label; lower[s0m] upos[s0] label
    lower[n0m] upos[n0] label; lower[s0] upos[n0] relation[n0l] label
""")

# Table 8.1 of Täckström (2013). The front of the buffer has no right dependents, so none are read.
CLUSTERS = (
    *(
        template
        for word in ("s0", "n0", "n0+1", "n0+2")
        for template in (f"cluster[{word}]", f"cluster[{word}] upos[{word}]")
    ),
    *_lines("""
        cluster[s0] upos[s0] cluster[n0] upos[n0]; cluster[s0] cluster[n0] upos[n0]
        cluster[s0] upos[s0] cluster[n0]; cluster[s0] cluster[n0]; cluster[s0] upos[s0] upos[n0]
        upos[s0] cluster[n0] upos[n0]; lower[s0] cluster[n0]; cluster[s0] lower[n0]
        cluster[n0] cluster[n0+1]; cluster[n0+1] cluster[n0+2]

        cluster[n0] cluster[n0+1] cluster[n0+2]; cluster[s0] cluster[n0] cluster[n0+1]
        cluster[s0h] cluster[s0] cluster[n0]; cluster[s0] cluster[s0l] cluster[n0]
        cluster[s0] cluster[s0r] cluster[n0]; cluster[s0] cluster[n0] cluster[n0l]

        cluster[s0] distance[s0]; cluster[n0] distance[s0]; cluster[s0] cluster[n0] distance[s0]
        cluster[s0] left_valency[s0]; cluster[s0] right_valency[s0]; cluster[n0] left_valency[n0]
        cluster[s0] relation[s0l]; cluster[s0] relation[s0r]; cluster[n0] relation[n0l]

        cluster[s0] upos[n0] label; upos[s0] cluster[n0] label
    """),
    *(f"cluster[{word}]" for word in _NEIGHBOURS),
)
