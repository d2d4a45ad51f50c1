"""Groups of commands that load only the one that runs."""

from importlib import import_module
from typing import Any

import click

from lingstruct.cli.checks import checked


class LazyGroup(click.Group):
    """Each of `names` is a function in the module of that name in `package`."""

    def __init__(self, *, package: str, names: list[str], **settings: Any):
        super().__init__(**settings)
        self.package, self.names = package, names

    def list_commands(self, ctx: click.Context) -> list[str]:
        return self.names

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.names:
            return None
        return checked(getattr(import_module(f"{self.package}.{cmd_name}"), cmd_name))
