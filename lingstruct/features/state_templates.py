"""The arc-eager parser's templates."""

from collections.abc import Iterable


def _lines(text: str) -> tuple[str, ...]:
    return tuple(" ".join(template.split()) for template in text.replace("\n", ";").split(";") if template.strip())


def without_words(templates: Iterable[str]) -> tuple[str, ...]:
    return tuple(text for text in templates if not any(name in text for name in ("lower", "suffix", "shape")))


_NEIGHBOURS = ("s0h", "s0l", "s0r", "n0l", "s0hh", "s0l2", "s0r2", "n0l2")

# Zhang and Nivre (2011), in the order of their tables.
ZHANG_NIVRE = (
    *(
        template
        for word in ("s0", "n0", "n0+1", "n0+2")
        for template in (f"lower[{word}] upos[{word}]", f"lower[{word}]", f"upos[{word}]")
    ),
    *_lines("""
        lower[s0] upos[s0] lower[n0] upos[n0]; lower[s0] upos[s0] lower[n0]; lower[s0] lower[n0] upos[n0]
        lower[s0] upos[s0] upos[n0]; upos[s0] lower[n0] upos[n0]; lower[s0] lower[n0]; upos[s0] upos[n0]
        upos[n0] upos[n0+1]

        upos[n0] upos[n0+1] upos[n0+2]; upos[s0] upos[n0] upos[n0+1]; upos[s0h] upos[s0] upos[n0]
        upos[s0] upos[s0l] upos[n0]; upos[s0] upos[s0r] upos[n0]; upos[s0] upos[n0] upos[n0l]
        upos[s0] upos[s0l] upos[s0l2]; upos[s0] upos[s0r] upos[s0r2]; upos[s0] upos[s0h] upos[s0hh]
        upos[n0] upos[n0l] upos[n0l2]

        lower[s0] distance[s0]; upos[s0] distance[s0]; lower[n0] distance[s0]; upos[n0] distance[s0]
        lower[s0] lower[n0] distance[s0]; upos[s0] upos[n0] distance[s0]
    """),
    *(
        f"{attribute}[{word}] {side}_{fact}[{word}]"
        for fact in ("valency", "relations")
        for word, side in (("s0", "left"), ("s0", "right"), ("n0", "left"))
        for attribute in ("lower", "upos")
    ),
    *(f"{attribute}[{word}]" for word in _NEIGHBOURS for attribute in ("lower", "upos")),
    *(f"relation[{word.removesuffix('h')}]" for word in _NEIGHBOURS),
)

LABELS = _lines("""
    upos[s0] upos[n0] label; lower[s0] upos[n0] label; upos[s0] lower[n0] label
    upos[s0] upos[n0] distance[s0] label; upos[s0] upos[n0] lower[n0l] label; upos[s0] upos[n0] lower[s0l] label
    upos[s0] upos[n0] left_relations[n0] label; upos[s0] upos[n0] left_relations[s0] label
    upos[s0] upos[n0] relation[s0r] label; upos[s0] upos[n0] upos[n0+1] label
    upos[s0] upos[n0] relation[s0] label; lower[s0] upos[n0] relation[n0l] label
""")

LEXICALIZED = (*ZHANG_NIVRE, *LABELS)
DELEXICALIZED = without_words(LEXICALIZED)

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
