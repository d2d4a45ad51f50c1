"""lingstruct review"""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import click

from lingstruct.cli import options

if TYPE_CHECKING:
    from lingstruct.corpus import Corpus
    from lingstruct.pipeline import Pipeline
    from lingstruct.resources import TagDictionary

_MENDED = (0, 10, 50, 100, 250, 500)
_VISIBLE_SHARE = 0.05

_dictionary = click.option(
    "--dictionary",
    multiple=True,
    metavar="FILE",
    help="The tag dictionary to check.  [default: the model's, if it has one]",
)
_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def _inputs(name: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        reading = options.format, options.tokenized, options.language, options.encoding, options.threads
        for add in reversed([click.argument("model"), click.argument("path", metavar=name), *reading]):
            command = add(command)
        return command

    return decorate


def _top(default: int) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option("--top", type=click.IntRange(min=1), metavar="N", default=default, help="How many.")


@click.group()
def review() -> None:
    """Find what is most worth correcting after bootstrapping."""


@review.command()
@_dictionary
@_top(250)
@_json
@click.option("-o", "--output", metavar="SHEET.csv", help="Write a sheet for a speaker, for bootstrap --word-tags.")
@_inputs("TEXT")
def words(dictionary: tuple[str, ...], top: int, as_json: bool, output: str | None, **inputs: Any) -> None:
    """Find the words of TEXT that are most worth checking.

    With -o, write those on which MODEL is expected to err most, as a sheet to fill in. Without it, list the frequent
    words on which dictionary, projection and MODEL disagree.
    """
    if output and (dictionary or as_json):
        raise click.UsageError("--dictionary and --json apply to the list of disagreements; leave out --output")

    from lingstruct.bootstrapping.review import disagreements
    from lingstruct.bootstrapping.word_sheet import word_questions, write_sheet
    from lingstruct.display.terminal import json_text

    pipeline, corpus = _open(**inputs)
    if output:
        write_sheet(word_questions(pipeline, corpus, top), output)
        return
    entries = _entries(dictionary, pipeline, inputs)
    found = disagreements(_tagged(pipeline, corpus), entries, _projected(pipeline))[:top]
    if as_json:
        click.echo(json_text([item._asdict() for item in found]))
        return
    rows = [
        [it.word, it.frequency, "|".join(it.dictionary) or "-", _mix(it.projected), _mix(it.predicted)] for it in found
    ]
    _print_table(["Word", "Count", "Dictionary", "Projected", "Model"], rows)


@review.command()
@_top(100)
@options.output
@_inputs("TEXT")
def sentences(top: int, output: str, **inputs: Any) -> None:
    """Write the sentences of TEXT from which MODEL would learn most, as CoNLL-U to correct."""
    from lingstruct.bootstrapping.sentence_choice import sentences_to_correct
    from lingstruct.formats import write

    pipeline, corpus = _open(**inputs)
    chosen = sentences_to_correct(pipeline, corpus, top)
    write(pipeline.annotate(corpus.select(chosen)), output, format="conllu")


@review.command()
@_dictionary
@click.option("--coarse", is_flag=True, help="Compare in the 12-tag set instead of UPOS.")
@_json
@_inputs("GOLD")
def pruning(dictionary: tuple[str, ...], coarse: bool, as_json: bool, **inputs: Any) -> None:
    """Report the tags in GOLD that the dictionary rules out, and where MODEL errs."""
    from lingstruct.bootstrapping import review
    from lingstruct.display.terminal import json_text

    pipeline, gold = _open(**inputs)
    if (entries := _entries(dictionary, pipeline, inputs)) is None:
        raise click.ClickException("the model holds no dictionary; give one with --dictionary")
    errors = review.pruning_errors(gold, entries, coarse=coarse)
    tags = _tagged(pipeline, gold).upos
    right, total = review.accuracy_by_constraints(gold, tags, entries, _projected(pipeline), coarse=coarse)
    accuracies = {mended: 100 * errors.accuracy(mended) for mended in _MENDED}
    if as_json:
        report = {
            "words": errors.n_words,
            "pruning_accuracy": accuracies,
            "errors_by_tag": errors.by_tag,
            "errors_by_word": {word: count for word, count in errors.by_word.items() if count},
            "dictionary_tags": review.DICTIONARY_TAGS,
            "times_projected": review.TIMES_PROJECTED,
            "correct": right.tolist(),
            "total": total.tolist(),
        }
        click.echo(json_text(report))
        return
    _print_table(["Entries mended", "Gold tag allowed"], [[n, f"{it:.1f}%"] for n, it in accuracies.items()])
    n_errors = sum(errors.by_tag.values())
    rows = [[tag, count, f"{count / n_errors:.0%}"] for tag, count in errors.by_tag.items()]
    click.echo()
    _print_table(["Gold tag", "Ruled out", "Share"], rows)
    cells = [
        [
            name,
            *(f"{good / count:.1%} of {count:,}" if count else "-" for good, count in zip(*row, strict=True)),
        ]
        for name, *row in zip(review.DICTIONARY_TAGS, right.tolist(), total.tolist(), strict=True)
    ]
    click.echo("\nThe model's accuracy")
    _print_table(["Dictionary tags", *(f"Projected {times}" for times in review.TIMES_PROJECTED)], cells)


def _open(model: str, path: str, n_threads: int | None, **reading: Any) -> "tuple[Pipeline, Corpus]":
    """The model as a pipeline, and the text in the words that it would annotate."""
    from lingstruct.formats import read
    from lingstruct.models.parsing.parser import Parser
    from lingstruct.models.tagging.tagger import Tagger
    from lingstruct.pipeline import Pipeline, load

    loaded = load(model, n_threads=n_threads)
    if isinstance(loaded, Tagger | Parser):
        loaded = Pipeline(tagger=loaded) if isinstance(loaded, Tagger) else Pipeline(parser=loaded)
    if not isinstance(loaded, Pipeline):
        raise click.ClickException(f"{model} is a model of the kind {loaded.kind!r}; give a tagger or a pipeline")
    reading["language"] = reading["language"] or loaded.language
    corpus = read(path, **reading)
    return loaded, loaded.segmenter.annotate(corpus) if loaded.segmenter else corpus


def _tagged(pipeline: "Pipeline", corpus: "Corpus") -> "Corpus":
    if pipeline.tagger is None:
        raise click.ClickException("the model has no tagger; give one that has")
    tagged: Corpus = pipeline.tagger.annotate(corpus)
    return tagged


def _entries(paths: tuple[str, ...], pipeline: "Pipeline", inputs: Mapping[str, Any]) -> "TagDictionary | None":
    from lingstruct.resources import TagDictionary
    from lingstruct.resources.tables import read_joined

    if not paths:
        listed = getattr(pipeline.tagger, "lexicons_", {}).get("listed")
        return TagDictionary(listed) if listed else getattr(pipeline.tagger, "dictionary", None)
    language = inputs["language"] or pipeline.language
    return read_joined(TagDictionary.read, paths, encoding=inputs["encoding"], language=language)


def _projected(pipeline: "Pipeline") -> Any:
    return (pipeline.notes or {}).get("projected_tags", {})


def _mix(shares: Mapping[str, float]) -> str:
    return ", ".join(f"{tag} {share:.0%}" for tag, share in shares.items() if share >= _VISIBLE_SHARE) or "-"


def _print_table(header: list[str], rows: Sequence[Sequence[object]]) -> None:
    from lingstruct.display.terminal import aligned

    click.echo("\n".join(aligned([header, *rows])))
