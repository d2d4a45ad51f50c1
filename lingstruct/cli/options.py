"""Options that several commands share."""

import click

threads = click.option(
    "--threads", "n_threads", type=click.IntRange(min=1), help="Threads to use.  [default: all cores]"
)
encoding = click.option("--encoding", metavar="NAME", help="Encoding of the input files.  [default: UTF-8]")
output = click.option(
    "-o", "--output", metavar="FILE", default="-", help="Where to write; - is standard output."
)
model_output = click.option("-o", "--output", metavar="MODEL", required=True, help="Where to save the model.")
