"""lingstruct train segmenter"""

import click

from lingstruct.cli import options
from lingstruct.cli.train import shared


@click.command()
@click.argument("treebank", nargs=-1, required=True)
@options.model_output
@click.option("--text", multiple=True, metavar="FILE", help="Raw text to learn clitics and abbreviations from first.")
@click.option("--rules", metavar="FILE", help="Overrules what is learnt of tokens, as in abbreviations<TAB>kl.")
@click.option("--contractions", metavar="FILE", help="Tokens to divide into words, as in del<TAB>de el.")
@click.option("--seed", type=click.IntRange(min=0), default=0)
@options.language
@options.encoding
@options.threads
def segmenter(
    treebank: tuple[str, ...],
    output: str,
    text: tuple[str, ...],
    rules: str | None,
    contractions: str | None,
    seed: int,
    language: str | None,
    encoding: str | None,
    n_threads: int | None,
) -> None:
    """Train a segmenter on the sentences, tokens and multiword tokens of each TREEBANK, in CoNLL-U."""
    from lingstruct import Contractions, Segmenter, read
    from lingstruct.errors import InputError
    from lingstruct.models.segmenting.gold import NO_SPACING, shows_spacing
    from lingstruct.resources.segmenting_rules import read_rules

    corpus = shared.read_data(treebank, encoding=encoding)
    if not shows_spacing(corpus):
        raise InputError(NO_SPACING, " and ".join(treebank))
    model = Segmenter(
        language=language,
        rules=None if rules is None else read_rules(rules, encoding),
        contractions=None if contractions is None else Contractions.read(contractions, encoding),
        seed=seed,
        n_threads=n_threads,
    )
    if text:
        model.learn([read(path, language=language, encoding=encoding) for path in text])
    model.fit(corpus).save(output)
