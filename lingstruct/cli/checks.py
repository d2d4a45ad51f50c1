"""What every command does around its own work."""

from collections import Counter
from typing import Any

import click

from lingstruct.cli.outputs import check_outputs, may_name_input
from lingstruct.cli.reporting import reporting
from lingstruct.runtime.paths import declared_outputs


class _CheckedCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Of two values for an option that takes one, click would keep the last and drop a file unread."""
        for param, count in Counter(self.make_parser(ctx).parse_args(list(args))[2]).items():
            if count > 1 and not param.multiple and may_name_input(param):
                raise click.UsageError(f"{param.opts[-1]} is given {count} times, but takes one value", ctx)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with reporting(self), declared_outputs(check_outputs(ctx)):
            return super().invoke(ctx)


def checked(command: click.Command) -> click.Command:
    """The command, or each of a group's, with its outputs checked beforehand and its failures reported."""
    if isinstance(command, click.Group):
        command.commands = {name: checked(member) for name, member in command.commands.items()}
        return command
    copy = _CheckedCommand(command.name)
    vars(copy).update(vars(command))
    return copy
