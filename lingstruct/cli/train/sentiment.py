"""lingstruct train sentiment"""

from typing import Any

import click

from lingstruct.cli import jobs, options
from lingstruct.cli.train import shared


@click.command()
@shared.data_options
@options.review_columns
@options.language
@click.option(
    "--method",
    type=click.Choice(["interpolated", "cascaded", "fine-to-coarse", "sentence-as-document", "document-as-sentence"]),
    help="How to use ratings and any sentence labels.  [default: interpolated]",
)
@click.option(
    "--lexicon", multiple=True, metavar="FILE", help="Polar words: word and score, or MPQA's or NRC's format."
)
@click.option("--negations", metavar="FILE", help="Negation words, one a line.  [default: English ones]")
@click.option("--hold-shares", is_flag=True, default=None, help="Expect some of each sentiment in every review.")
@click.option("--decode", type=click.Choice(["marginal", "map"]), help="The likeliest labels, or sequence.")
@click.option(
    "--teacher",
    metavar="NAME",
    help="A pretrained sentence classifier, such as distilbert/distilbert-base-uncased-finetuned-sst-2-english.",
)
@click.option(
    "--student",
    type=click.Choice(["linear", "encoder"]),
    help="Learn from the teacher, or keep it for accuracy.  [default: linear]",
)
@click.option(
    "--teacher-reviews", type=click.IntRange(min=1), metavar="N", help="How many the teacher reads.  [default: 1000]"
)
@click.option("--device", metavar="NAME", default="cpu", help="Where the teacher runs, as torch names it.")
@shared.feature_options
@shared.learning_options
@jobs.resumable
def sentiment(
    data: tuple[str, ...],
    output: str,
    dev: str | None,
    lexicon: tuple[str, ...],
    negations: str | None,
    teacher: str | None,
    device: str,
    **settings: Any,
) -> None:
    """Learn to label sentences from the rated reviews in DATA: CSV, TSV or JSON Lines."""
    import lingstruct as ls
    from lingstruct.resources.tables import read_joined, read_words

    given = {name: settings.pop(name) for name in ("format", "encoding", "text_column", "rating_column", "language")}
    encoding, scale = given["encoding"], settings.pop("scale")
    settings["polarity"] = read_joined(ls.PolarityLexicon.read, lexicon, encoding=encoding)
    settings["negations"] = read_words(negations, encoding) if negations else None
    model = shared.configured(ls.SentimentModel, "sentiment", settings, encoding)
    if teacher:
        model.set_params(teacher=ls.SentenceClassifier(teacher))
    if model.teacher:
        model.set_params(teacher__device=device, teacher__n_threads=model.n_threads)
    given["scale"] = scale or model.scale
    reviews = ls.Reviews.concatenate([ls.read_reviews(path, **given) for path in data])
    textless = reviews.lengths == 0
    unrated = (reviews.classes < 0) & ~reviews.labelled & ~textless
    model.fit(reviews, dev=None if dev is None else ls.read_reviews(dev, **given)).save(output)
    click.echo(
        f"Learnt from {(~textless & ~unrated).sum():,} reviews, {reviews.labelled.sum():,} of them with labelled "
        f"sentences; skipped {textless.sum():,} with no text and {unrated.sum():,} with no rating.",
        err=True,
    )
