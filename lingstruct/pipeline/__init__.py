"""Models that work together, the ways to build them, and the built-in ones."""

from lingstruct.pipeline.loading import load
from lingstruct.pipeline.pipeline import Pipeline

__all__ = ["Pipeline", "load"]
