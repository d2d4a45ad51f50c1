"""`lingstruct evaluate`"""

import json
from dataclasses import asdict
from typing import Any

import click

from lingstruct.cli import options

NAMES = {it.lower(): it for it in ("UPOS", "XPOS", "UFeats", "AllTags", "UAS", "LAS", "CLAS", "MLAS", "BLEX")}


@click.command()
@click.argument("gold")
@click.argument("predicted")
@click.option("--json", "as_json", is_flag=True, help="Print the scores as one JSON object.")
@click.option("--punctuation/--no-punctuation", default=True, help="Whether UAS and LAS count punctuation.")
@click.option("--subtypes", is_flag=True, help="Let LAS tell nmod:poss from nmod.")
@click.option("--labels", is_flag=True, help="Also score each tag, feature value, relation and entity type.")
@click.option("--baseline", metavar="FILE", help="Test the difference from another system's output.")
@options.format
@options.tag_column
@options.review_columns
@options.encoding
def evaluate(
    gold: str,
    predicted: str,
    as_json: bool,
    punctuation: bool,
    subtypes: bool,
    labels: bool,
    baseline: str | None,
    **reading: Any,
) -> None:
    """Score PREDICTED against GOLD, in percent: words, tags, lemmas, trees, entities or sentiments.

    The figures of treebanks equal those of the official scorer of Universal Dependencies.
    Entity tags are read leniently, as by conlleval: an I- tag that continues no entity opens one.
    """
    from lingstruct.corpus.reviews import Reviews
    from lingstruct.errors import InputError
    from lingstruct.evaluate import Scores, compare, score
    from lingstruct.evaluate.sentiment import SentimentScores
    from lingstruct.pipeline.files import read_any

    reference: Any = read_any(gold, **reading)
    is_reviews = isinstance(reference, Reviews)

    def scores_of(path: str) -> Scores | SentimentScores:
        corpus: Any = read_any(path, **reading | {"format": "reviews"} if is_reviews else reading)
        try:
            if is_reviews != isinstance(corpus, Reviews):
                raise InputError(f"holds reviews, but {gold} does not; give two annotations of the same text")
            if is_reviews:
                return SentimentScores(reference, corpus)
            scores = score(reference, corpus, punctuation=punctuation, subtypes=subtypes)
        except InputError as error:
            raise InputError(str(error), path) from None
        if scores.keys() == {"tokens", "sentences", "words"} and not _is_only_segmented(corpus, scores):
            message = f"has no tags, heads or entities that {gold} has too"
            raise InputError(f"{message}; check the files, or name their format with --format", path)
        return scores

    scores = scores_of(predicted)
    report: dict[str, Any] = scores.summary()
    if labels:
        report["labels"] = {
            metric: {
                label: {
                    "precision": counts.precision,
                    "recall": counts.recall,
                    "f1": counts.f1,
                    "gold": int(counts.gold.sum()),
                }
                for label, counts in by_label.items()
            }
            for metric in scores
            if (by_label := scores.by_label(metric))
        }
    if baseline:
        others = scores_of(baseline)
        report["baseline"] = {name: asdict(compare(scores[name], others[name])) for name in scores if name in others}
    if as_json:
        click.echo(json.dumps(report, indent=2))
        return
    rows: dict[str, list[Any]] = {
        _title(name): [c.precision, c.recall, c.f1, c.exact().f1] for name, c in scores.items()
    }
    _print_table(["", "Precision", "Recall", "F1", "Exact match"], rows)
    if "entities" in scores:
        click.echo("Entities are read leniently, as by conlleval: an I- tag that continues no entity opens one.")
    for metric, table in report.get("labels", {}).items():
        click.echo()
        rows = {label: list(row.values()) for label, row in table.items()}
        _print_table([_title(metric), "Precision", "Recall", "F1", "Gold"], rows)
    if baseline:
        click.echo()
        rows = {
            _title(name): [test["difference"], test["low"], test["high"], f"{test['p_value']:.4f}"]
            for name, test in report["baseline"].items()
        }
        _print_table(["Minus baseline", "F1", "95% from", "to", "p"], rows)


def _is_only_segmented(corpus: Any, scores: Any) -> bool:
    """Whether this is a segmenter's output, rather than a file that was never annotated."""
    is_conllu = corpus.source is not None and corpus.source.format == "conllu"
    return is_conllu and any(counts.f1 < 100 for counts in scores.values())


def _title(metric: str) -> str:
    return NAMES.get(metric, metric.replace("_", " ").capitalize())


def _print_table(header: list[str], rows: dict[str, list[Any]]) -> None:
    from lingstruct.errors import printable

    rows = {printable(name): cells for name, cells in rows.items()}
    width = max(map(len, [header[0], *rows]))
    for name, cells in [(header[0], header[1:]), *rows.items()]:
        click.echo(
            name.ljust(width) + "".join(f"{cell:13.2f}" if isinstance(cell, float) else f"{cell:>13}" for cell in cells)
        )
