"""`lingstruct align`."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack

import click

from lingstruct.cli import jobs, options


@click.command()
@click.argument("source")
@click.argument("target", required=False)
@options.output
@options.tokenized
@click.option(
    "--threshold",
    type=click.FloatRange(0, 1, max_open=True),
    default=0.5,
    help="The posterior that a link must exceed in both directions.",
)
@click.option(
    "--words",
    type=options.OUTPUT,
    metavar="FILE",
    help="Also write the words that the links count, as SOURCE<TAB>TARGET.",
)
@options.encoding
@options.threads
@jobs.scheduler
@jobs.resumable
def align(
    source: str,
    target: str | None,
    output: str,
    tokenized: bool,
    threshold: float,
    words: str | None,
    encoding: str | None,
    n_threads: int | None,
) -> None:
    """Link the words of sentences and their translations.

    SOURCE and TARGET have a sentence on each line; or SOURCE alone has both, with ||| or a tab between them.
    Writes a line of i-j links for each pair, counting words from 0, the source's first.
    """
    from lingstruct.alignment.aligner import MAX_WORDS, Aligner
    from lingstruct.corpus.bitext import Bitext
    from lingstruct.formats.bitext import stream_bitext
    from lingstruct.runtime.files import writing

    counts = Counter[str]()

    def parts() -> Iterator[Bitext]:
        for bitext in stream_bitext(source, target, encoding=encoding, tokenized=tokenized):
            empty = (bitext.source.lengths == 0) | (bitext.target.lengths == 0)
            counts.update(pairs=len(bitext), aligned=Aligner.alignable(bitext).sum(), empty=empty.sum())
            for pair in zip(bitext.source.sentences(), bitext.target.sentences(), strict=True) if words else ():
                write_words(("\t".join(map(" ".join, pair)) + "\n").encode())
            yield bitext

    with ExitStack() as files:  # a failure leaves neither file
        write_words = files.enter_context(writing(words or "-"))
        write = files.enter_context(writing(output))
        for links in Aligner(n_threads=n_threads).fit_align_stream(parts(), threshold):
            write(links.render())
            counts["links"] += len(links.source)
    click.echo(
        f"Aligned {counts['aligned']:,} of {counts['pairs']:,} pairs with {counts['links']:,} links; skipped "
        f"{counts['empty']:,} with an empty side and {counts['pairs'] - counts['aligned'] - counts['empty']:,} "
        f"with a side of over {MAX_WORDS} words.",
        err=True,
    )
