"""lingstruct bootstrap"""

from typing import Any

import click

from lingstruct.cli import encoders, jobs, options
from lingstruct.errors import printable

_SHOWN = 12


@click.command()
@click.option(
    "--bitext",
    nargs=2,
    multiple=True,
    metavar="EN XX",
    help="Sentences and their translations, line by line; or two Bibles in USFM or XML, as files, folders or zips.",
)
@click.option(
    "--pairs",
    multiple=True,
    metavar="FILE",
    help="A bitext in one file: lines with |||, TSV, CSV, a workbook, TMX, XLIFF or a zip from OPUS.",
)
@click.option(
    "--documents",
    nargs=2,
    multiple=True,
    metavar="EN XX",
    help="Files or folders that are only translations of each other. Their sentences are aligned first.",
)
@click.option(
    "--dictionary", multiple=True, metavar="FILE", help="word<TAB>TAG lines, a UniMorph table or a Wiktionary dump."
)
@click.option(
    "--word-tags", multiple=True, metavar="FILE", help="The filled-in sheet of `review words`, or word<TAB>TAG lines."
)
@click.option("--text", multiple=True, metavar="FILE", help="More text in the new language.")
@click.option("--annotated", multiple=True, metavar="FILE", help="CoNLL-U with some or all tags, heads and entities.")
@click.option("--links", multiple=True, metavar="FILE", help="Another aligner's links, once for each bitext.")
@click.option(
    "--source",
    multiple=True,
    metavar="MODEL",
    help="A model for the source side of all bitexts or of each, a universal parser or an evidence model. Naming "
    "any but multilingual leaves the built-in universal out.  [default: en, universal]",
)
@click.option(
    "--teacher",
    multiple=True,
    metavar="MODEL",
    help="A model that reads the new language itself: multilingual, or one of a related language.",
)
@click.option(
    "--student",
    type=click.Choice(["linear", "encoder"]),
    default="linear",
    help="A linear student is fast and needs no encoder. One that keeps the encoder is more accurate.",
)
@encoders.for_use
@click.option("--typology", metavar="VALUES", help="The word order, as in 'SOV, postpositions'.  [default: estimated]")
@click.option("--contractions", metavar="FILE", help="Tokens to divide into words, as in del<TAB>de el.")
@click.option("--rules", metavar="FILE", help="Overrules what is learnt of tokens, as in not proclitics<TAB>d'.")
@options.model_output
@options.tokenized
@options.language
@options.encoding
@options.threads
@jobs.scheduler
@jobs.resumable
def bootstrap(bitext: tuple[tuple[str, str], ...], pairs: tuple[str, ...], output: str, **inputs: Any) -> None:
    """Make a tagger, a parser and an entity recognizer for a new language.

    Give --bitext, or else --text with --teacher, --dictionary, --word-tags or --annotated. Whatever else you have
    makes the models better.
    """
    from lingstruct.bootstrapping.recipe import bootstrap

    pipeline = bootstrap([*bitext, *((path,) for path in pairs)], **inputs)  # type: ignore[list-item]
    pipeline.save(output)
    report = (pipeline.notes or {})["report"]
    if "pairs" in report:
        skipped = report["pairs"] - report["pairs_used"]
        unlinked = skipped - report["pairs_empty"] - report["pairs_too_long"]
        click.echo(
            f"Pairs: {report['pairs_used']:,} used, {skipped:,} skipped ({report['pairs_empty']:,} with an empty "
            f"side, {report['pairs_too_long']:,} too long, {unlinked:,} without links)\n"
            f"Tokens projected: {report['projected']:.1%} of {report['words']:,}",
            err=True,
        )
    for name, learnt in report["segmenter"].items():
        click.echo(printable(f"Learnt {name.replace('_', ' ')}: {_in_short(learnt)}"), err=True)
    if "word_order" in report:
        click.echo(printable(f"Word order: {report['word_order']}"), err=True)
    if "dictionary_coverage" in report:
        click.echo(f"Dictionary coverage: {report['dictionary_coverage']:.1%} of the tokens", err=True)
    for name, tasks in report.get("teachers", {}).items():
        weights = ", ".join(_weight(task, **found) for task, found in tasks.items())
        click.echo(printable(f"Weight of the teacher {name}: {weights}"), err=True)
    click.echo(f"Saved {output}: {', '.join(pipeline)}", err=True)
    if "upos" in pipeline.writes and not inputs["word_tags"]:
        click.echo(
            "An hour of a speaker's time will help most now: fill in the sheet that `lingstruct review words "
            f"{printable(output)} TEXT -o sheet.csv` writes, and bootstrap again with `--word-tags sheet.csv`.",
            err=True,
        )


def _weight(task: str, weight: float, agreement: float | None) -> str:
    return f"{task} {weight:.2f}" + ("" if agreement is None else f" (agreement {agreement:.0%})")


def _in_short(learnt: bool | int | list[str] | dict[str, str]) -> str:
    if isinstance(learnt, bool):
        return "yes" if learnt else "no"
    if isinstance(learnt, int):
        return f"{learnt:,}"
    entries = [f"{token} = {words}" for token, words in learnt.items()] if isinstance(learnt, dict) else learnt
    rest = f", and {len(entries) - _SHOWN:,} more that `lingstruct info` lists" if len(entries) > _SHOWN else ""
    return ", ".join(entries[:_SHOWN]) + rest
