"""The graph parser's templates, after McDonald, Crammer and Pereira (2005)."""


def with_and_without(geometry: str, *templates: str) -> tuple[str, ...]:
    return tuple(f"{template} ({geometry})" for template in templates)


TAG_PAIRS = ("upos[h]", "upos[d]", "upos[h] upos[d]")
TAG_CONTEXTS = (
    *(f"upos[h] upos[h{side}] upos[d]" for side in ("-1", "+1")),
    *(f"upos[h] upos[d] upos[d{side}]" for side in ("-1", "+1")),
    *(f"upos[h] upos[h{above}] upos[d] upos[d{below}]" for above in ("-1", "+1") for below in ("-1", "+1")),
)

DELEXICALIZED = (
    "direction distance",
    *with_and_without("direction distance", *TAG_PAIRS, *TAG_CONTEXTS),
    "upos[h] upos[d] direction",
    "upos[h] upos[b] upos[d] direction",
)
LEXICALIZED = (
    *DELEXICALIZED,
    *with_and_without(
        "direction distance",
        *("lower[h] upos[h]", "lower[d] upos[d]", "lower[h] lower[d]"),
        *("lower[h] upos[h] upos[d]", "upos[h] lower[d] upos[d]"),
        *("suffix3[h] upos[h] upos[d]", "upos[h] suffix3[d] upos[d]"),
    ),
)
CLUSTERS = with_and_without(
    "direction distance", "cluster[h] cluster[d]", "cluster[h] upos[h] upos[d]", "upos[h] cluster[d] upos[d]"
)
MORPHOLOGY = with_and_without(
    "direction distance",
    *("subtag[h] subtag[d]", "subtag[h] upos[d]", "upos[h] subtag[d]", "feats[h] upos[d]", "upos[h] feats[d]"),
    *("subtag[h] subtag[d] subtag[d+1]", "subtag[h-1] subtag[h] subtag[d]", "subtag[h] subtag[d] lower[d-1]"),
    *("upos[h] upos[d] agreement[h] agreement[d]", "xpos[h] xpos[d]"),
    *("lemmas[h] subtag[d]", "subtag[h] lemmas[d]", "lemmas[h] lemmas[d]"),
)
