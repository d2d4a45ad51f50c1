"""lingstruct transfer"""

import re
from pathlib import Path
from typing import Any

import click

from lingstruct.cli import jobs, options


@click.command()
@click.argument("treebanks", metavar="TREEBANK...", nargs=-1, required=True)
@click.option("--target", metavar="FILE", help="Text in the new language. Only its words and UPOS are read.")
@options.model_output
@click.option(
    "--features",
    type=click.Choice(["mixture", "delex", "bare", "share", "similar", "family"], case_sensitive=False),
    default="mixture",
    help="A parser for each treebank, mixed by word order; or one for all, with this feature set.",
)
@click.option("--wals", metavar="PATH", help="A WALS table or CLDF folder in which to look the languages up.")
@click.option("--language", metavar="CODE", help="The target's WALS, ISO or Glottolog code.")
@click.option("--typology", metavar="VALUES", help="The target's word order, as in 'SOV, postpositions'.")
@click.option(
    "--adapt",
    "method",
    type=click.Choice(["ambiguous", "published", "viterbi", "none"]),
    default="ambiguous",
    help="Learn the target's words from sets of likely heads, from the dissertation's wider sets, or from best trees.",
)
@click.option(
    "--voice",
    "voices",
    multiple=True,
    metavar="FILE",
    help="Another parser's output for the target, whose arcs join the sets; or `generative`.",
)
@click.option("--clusters", metavar="FILE", help="The target's word classes, as features of the adapted parser.")
@click.option("--max-words", type=click.IntRange(min=1), default=30_000, help="Sample each treebank down to this.")
@options.encoding
@options.threads
@jobs.resumable
def transfer(
    treebanks: tuple[str, ...],
    target: str | None,
    output: str,
    wals: str | None,
    language: str | None,
    typology: str | None,
    method: str,
    voices: tuple[str, ...],
    clusters: str | None,
    encoding: str | None,
    **settings: Any,
) -> None:
    """Make a parser for a new language from the treebanks of others.

    Write a TREEBANK as CODE=FILE to name its language; otherwise a file such as de_gsd-ud-train.conllu or
    de/train.conllu names it. Without --target, the parser is for any language, like the built-in `universal`.
    """
    if (target is None or method == "none") and (voices or clusters):
        raise click.UsageError("--voice and --clusters need --target, and an --adapt other than none")
    if target is None and (typology or language):
        raise click.UsageError("--typology and --language describe the target; give --target too")
    if language and not wals:
        raise click.UsageError("--language is looked up in --wals; give both, or neither to have word order estimated")

    import lingstruct as ls
    from lingstruct.transfer.word_order import with_upos

    named = [_named(given) for given in treebanks]
    atlas = ls.Wals.read(wals, encoding) if wals else None
    typologies = {code: atlas[code] for code, _ in named} if atlas else None
    given = (atlas[language] if atlas and language else ls.Typology()) | ls.Typology.parse(typology or "")
    text = None if target is None else with_upos(ls.read(target, encoding=encoding), target)
    parses: list[Any] = [ls.read(path, encoding=encoding) for path in voices if path != "generative"]
    classes = ls.Clusters.read(clusters, encoding=encoding) if clusters else None
    sources = {
        code: ls.Corpus.concatenate([ls.read(path, encoding=encoding) for same, path in named if same == code])
        for code in dict(named)
    }

    parser = ls.UniversalParser(**settings).fit(sources, typologies)
    if text is None:
        parser.save(output)
        return
    parser = parser.for_text(text, given or None)
    if method == "none":
        parser.save(output)
        return
    if "generative" in voices:
        parses.append(ls.GenerativeParser(n_threads=parser.n_threads).fit(sources, typologies).for_text(text, given))
    recipe: Any = {"mass": 0.95, "from_base": False} if method == "published" else {"method": method}
    ls.adapt(parser, text, voices=parses, clusters=classes, n_threads=parser.n_threads, **recipe).save(output)


def _named(given: str) -> tuple[str, str]:
    """A treebank's language and path."""
    if not Path(given).exists() and (pair := re.fullmatch(r"([\w: ()-]+)=(.+)", given)):
        return pair[1], pair[2]
    stem = re.split(r"[-_.]", Path(given).name)[0]
    return Path(given).resolve().parent.name if stem in ("train", "dev", "test") else stem, given
