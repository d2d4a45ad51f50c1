"""lingstruct train"""

import click

from lingstruct.cli.groups import LazyGroup


@click.group(cls=LazyGroup, package=__name__, names=["pipeline", "segmenter", "tagger", "parser", "ner", "sentiment"])
def train() -> None:
    """Train a model from full, partial or ambiguous annotation."""
