"""Scores and significance tests."""

from lingstruct.evaluate.counts import Counts, macro_f1
from lingstruct.evaluate.scores import Scores, score
from lingstruct.evaluate.significance import Comparison, compare

__all__ = ["Comparison", "Counts", "Scores", "compare", "macro_f1", "score"]
