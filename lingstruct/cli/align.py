"""`lingstruct align`."""

import click

from lingstruct.cli import options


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
@click.option("--words", metavar="FILE", help="Also write the words that the links count, as SOURCE<TAB>TARGET.")
@options.encoding
@options.threads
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
    if words == output:
        raise click.UsageError("--words and --output name the same file; give each its own")

    from lingstruct.corpus import read_bitext
    from lingstruct.corpus.files import writing
    from lingstruct.models.aligner import MAX_WORDS, Aligner

    bitext = read_bitext(source, target, encoding=encoding, tokenized=tokenized)
    links = Aligner(n_threads=n_threads).fit_align(bitext, threshold)
    if words:
        with writing(words) as write:
            for pair in zip(bitext.source.sentences(), bitext.target.sentences(), strict=True):
                write(("\t".join(map(" ".join, pair)) + "\n").encode())
            links.save(output)  # within the block, so that a failure leaves neither file
    else:
        links.save(output)

    n_aligned = Aligner.alignable(bitext).sum()
    n_empty = ((bitext.source.lengths == 0) | (bitext.target.lengths == 0)).sum()
    click.echo(
        f"Aligned {n_aligned:,} of {len(bitext):,} pairs with {len(links.source):,} links; skipped "
        f"{n_empty:,} with an empty side and {len(bitext) - n_aligned - n_empty:,} with a side of "
        f"over {MAX_WORDS} words.",
        err=True,
    )
