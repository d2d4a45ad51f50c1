"""`lingstruct cluster`."""

from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING, Any

import click

from lingstruct.cli import jobs, options
from lingstruct.runtime.progress import task

if TYPE_CHECKING:
    from lingstruct.formats import Piece

_CONFIDENT_LINK = 0.95


@click.command()
@click.argument("texts", metavar="TEXT...", nargs=-1, required=True)
@options.output
@click.option("--classes", "n_classes", type=click.IntRange(2, 2048), default=256, help="Number of classes.")
@click.option(
    "--objective",
    type=click.Choice(["two-sided", "bidirectional", "predictive"]),
    default="two-sided",
    help="Predict a class from the previous class, from both neighbours, or from the previous word.",
)
@click.option("--min-count", type=click.IntRange(min=1), default=3, help="Rarer words get no class.")
@click.option("--max-words", type=click.IntRange(min=1), default=1_000_000, help="Most words to cluster.")
@click.option("--paths", type=options.OUTPUT, metavar="FILE", help="Also write Brown's bits<TAB>word<TAB>count lines.")
@click.option("--show", type=click.IntRange(min=0), default=0, metavar="N", help="List N words of each class.")
@click.option(
    "--bitext",
    nargs=2,
    multiple=True,
    metavar="SOURCE TARGET",
    help="Parallel text whose TARGET is in TEXT's language. Makes the classes cross-lingual.",
)
@click.option("--source-text", multiple=True, metavar="FILE", help="More text in the source language.")
@click.option("--source-output", metavar="FILE", help="Where to write the source language's clusters.")
@click.option("--source-clusters", metavar="FILE", help="Use these source clusters and their classes.")
@options.format
@options.tokenized
@options.segmenter
@options.language
@options.encoding
@options.threads
@jobs.scheduler
@jobs.resumable
def cluster(
    texts: tuple[str, ...],
    output: str,
    paths: str | None,
    show: int,
    bitext: tuple[tuple[str, str], ...],
    source_text: tuple[str, ...],
    source_output: str | None,
    source_clusters: str | None,
    format: str | None,
    tokenized: bool,
    segmenter: str | None,
    language: str | None,
    encoding: str | None,
    **settings: Any,
) -> None:
    """Group words that occur in like contexts, and write word<TAB>class lines."""
    if not bitext and (source_text or source_output or source_clusters):
        raise click.UsageError("the --source options need --bitext")
    if bitext and paths:
        raise click.UsageError("--paths needs classes of one language; leave out --bitext")
    if bitext and (bool(source_clusters) == bool(source_output) or (source_clusters and source_text)):
        raise click.UsageError("--bitext needs either --source-clusters, or --source-output and any --source-text")

    import lingstruct as ls
    from lingstruct.clustering.bigrams import Bigrams
    from lingstruct.clustering.paths import write_paths
    from lingstruct.display.terminal import printable
    from lingstruct.formats import read_pieces
    from lingstruct.transfer.clusters import cluster_jointly

    own = options.load_segmenter(segmenter)

    def stream(files: tuple[str, ...], **cutting: Any) -> Iterator["Piece"]:
        with task("Counting bigrams"):
            for path in files:
                yield from read_pieces(path, format=format, encoding=encoding, tokenized=tokenized, **cutting)

    if bitext:
        given = source_clusters and ls.Clusters.read(source_clusters, encoding=encoding)
        pairs = ls.Bitext.concatenate(
            [
                ls.read_bitext(*sides, encoding=encoding, tokenized=tokenized, target_language=language)
                for sides in bitext
            ]
        )
        if own is not None:
            pairs = ls.Bitext(pairs.source, own.for_language(language).resegment(pairs.target))
        links = ls.Aligner(n_threads=settings["n_threads"]).fit_align(pairs, _CONFIDENT_LINK)
        source, clusters = cluster_jointly(
            given or chain(stream(source_text, language="en"), [pairs.source]),
            chain(stream(texts, language=language, segmenter=own), [pairs.target]),
            pairs,
            links,
            **settings,
        )
        if source_output:
            source.save(source_output)
    else:
        bigrams = Bigrams.of(stream(texts, language=language, segmenter=own), settings["n_threads"])
        clusters = ls.cluster(bigrams, **settings)
        if paths:
            write_paths(clusters, bigrams, paths)
    clusters.save(output)

    members = clusters.members()
    for number, words in members.items() if show else ():
        click.echo(f"{number:4} {len(words):7,} words: {printable(' '.join(words[:show]))}", err=True)
    click.echo(f"Put {len(clusters):,} words in {len(members):,} classes.", err=True)
