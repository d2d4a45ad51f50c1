"""lingstruct info"""

import json

import click


@click.command()
@click.argument("model")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def info(model: str, as_json: bool) -> None:
    """Say what MODEL holds and what it was trained on."""
    from lingstruct.pipeline.summary import describe, summarize

    summary = summarize(model)
    click.echo(json.dumps(summary, indent=2, ensure_ascii=False) if as_json else "\n".join(describe(summary)))
