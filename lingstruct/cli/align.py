"""`lingstruct align`."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

import click

from lingstruct.cli import jobs, options

_SYMMETRIZATIONS = "intersect forward reverse union grow grow-diag grow-diag-final grow-diag-final-and"


@click.command()
@click.argument("source")
@click.argument("target", required=False)
@options.output
@click.option(
    "--sentences",
    is_flag=True,
    help="SOURCE and TARGET are documents, or folders of them: write their sentence pairs as SOURCE<TAB>TARGET.",
)
@click.option(
    "--symmetrize",
    type=click.Choice(_SYMMETRIZATIONS.split()),
    help="How the two directions are combined.  [default: intersect, or the --model's]",
)
@click.option(
    "--threshold",
    type=click.FloatRange(0, 1, max_open=True),
    help="The posterior that a link must exceed in a direction.  [default: 0.5]",
)
@click.option("--save", type=options.OUTPUT, metavar="MODEL", help="Also save the aligner.")
@click.option("--model", metavar="MODEL", help="Apply this saved aligner, instead of learning from the text.")
@click.option(
    "--words",
    type=options.OUTPUT,
    metavar="FILE",
    help="Also write the words that the links count, as SOURCE<TAB>TARGET.",
)
@options.format
@options.tokenized
@click.option("--segmenter", metavar="MODEL", help="Cut TARGET into words as this model does.")
@options.language
@click.option("--source-language", metavar="CODE", help="The side to put first, of a file that names its languages.")
@options.encoding
@options.threads
@jobs.scheduler
@jobs.resumable
def align(
    source: str,
    target: str | None,
    output: str,
    sentences: bool,
    format: str | None,
    tokenized: bool,
    language: str | None,
    encoding: str | None,
    n_threads: int | None,
    **of_words: Any,
) -> None:
    """Link the words of sentences and their translations.

    SOURCE and TARGET have a sentence on each line, or are Scripture. Or SOURCE alone has both sides: with |||
    between them, or as a table, TMX, XLIFF or a zip from OPUS, from which --language picks the translation.
    Writes a line of i-j links for each pair, counting words from 0, the source's first.
    """
    reading: dict[str, Any] = {"encoding": encoding, "tokenized": tokenized, "target_language": language}
    if not sentences:
        if format:
            raise click.UsageError("--format applies only to --sentences")
        _align_words(source, target, output, reading, n_threads, **of_words)
    elif given := [name for name, value in of_words.items() if value is not None]:
        raise click.UsageError(
            f"--{given[0].replace('_', '-')} applies to words; align the pairs that --sentences writes"
        )
    elif target is None:
        raise click.UsageError("--sentences needs SOURCE and TARGET")
    else:
        _align_sentences(source, target, output, format=format, n_threads=n_threads, **reading)


def _align_sentences(source: str, target: str, output: str, **reading: Any) -> None:
    from lingstruct.alignment.sentences.documents import align_sentences
    from lingstruct.formats.captions import sentence_texts
    from lingstruct.runtime.files import writing

    bitext = align_sentences(source, target, **reading)
    with writing(output) as write:
        write("".join(map("{}\t{}\n".format, sentence_texts(bitext.source), sentence_texts(bitext.target))).encode())


def _align_words(
    source: str,
    target: str | None,
    output: str,
    reading: dict[str, Any],
    n_threads: int | None,
    *,
    symmetrize: str | None,
    threshold: float | None,
    save: str | None,
    model: str | None,
    words: str | None,
    segmenter: str | None,
    source_language: str | None,
) -> None:
    from lingstruct.alignment.aligner import MAX_WORDS, Aligner
    from lingstruct.corpus.bitext import Bitext
    from lingstruct.formats.bitext import stream_bitext
    from lingstruct.pipeline.loading import load
    from lingstruct.runtime.files import writing

    aligner = load(model, n_threads=n_threads) if model else Aligner(n_threads=n_threads)
    if not isinstance(aligner, Aligner):
        raise click.UsageError(f"--model is a {aligner.kind}; give one that align --save has written")
    aligner.set_params(symmetrize=symmetrize or aligner.symmetrize)
    stream = aligner.align_stream if model else aligner.fit_align_stream
    counts, own = Counter[str](), options.load_segmenter(segmenter)

    def parts() -> Iterator[Bitext]:
        for bitext in stream_bitext(source, target, source_language=source_language, **reading):
            if own is not None:
                bitext = Bitext(bitext.source, own.for_language(reading["target_language"]).resegment(bitext.target))
            empty = (bitext.source.lengths == 0) | (bitext.target.lengths == 0)
            counts.update(pairs=len(bitext), aligned=Aligner.alignable(bitext).sum(), empty=empty.sum())
            for pair in zip(bitext.source.sentences(), bitext.target.sentences(), strict=True) if words else ():
                write_words(("\t".join(map(" ".join, pair)) + "\n").encode())
            yield bitext

    with ExitStack() as files:  # a failure leaves neither file
        write_words = files.enter_context(writing(words or "-"))
        write = files.enter_context(writing(output))
        for links in stream(parts()) if threshold is None else stream(parts(), threshold):
            write(links.render())
            counts["links"] += len(links.source)
        if save:
            aligner.save(save)
    click.echo(
        f"Aligned {counts['aligned']:,} of {counts['pairs']:,} pairs with {counts['links']:,} links; skipped "
        f"{counts['empty']:,} with an empty side and {counts['pairs'] - counts['aligned'] - counts['empty']:,} "
        f"with a side of over {MAX_WORDS} words.",
        err=True,
    )
