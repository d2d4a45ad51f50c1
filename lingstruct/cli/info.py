"""lingstruct info"""

import click


@click.command()
@click.argument("model")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def info(model: str, as_json: bool) -> None:
    """Say what MODEL holds and what it was trained on."""
    from lingstruct.display.terminal import json_text, printable
    from lingstruct.pipeline.summary import describe, summarize

    summary = summarize(model)
    click.echo(json_text(summary) if as_json else "\n".join(map(printable, describe(summary))))
