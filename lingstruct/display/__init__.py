"""Pictures of annotated text, for the terminal, a browser and notebooks."""

from lingstruct.display.view import View, show

__all__ = ["View", "show"]
