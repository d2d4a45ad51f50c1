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
