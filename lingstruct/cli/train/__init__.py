"""lingstruct train"""

import click

from lingstruct.cli.train.parser import parser
from lingstruct.cli.train.tagger import tagger


@click.group(commands=[tagger, parser])
def train() -> None:
    """Train a model from full, partial or ambiguous annotation."""
