"""The segmenter of a pipeline that was saved in format 1, which has none."""

from collections.abc import Mapping
from typing import Any

from lingstruct.languages import language_code
from lingstruct.models.segmenting.segmenter import Segmenter
from lingstruct.resources import Contractions
from lingstruct.text.rules import MIXED, Rules


def of_format_1(language: str | None, contractions: Mapping[str, list[str]]) -> Segmenter:
    """Its stages were trained on words cut at Romance elisions, and without a language at English clitics too."""
    own, mixed, code = Rules.of(language), Rules.of(MIXED), language_code(language)
    rules: dict[str, Any] = {}
    if code is None:
        rules = mixed.to_data()
    elif code != "en":
        rules = {"not proclitics": sorted(own.proclitics - mixed.proclitics), "proclitics": sorted(mixed.proclitics)}
        if code != "fr":
            rules["not enclitics"] = sorted(own.enclitics)
    return Segmenter(language=language, rules=rules or None, contractions=Contractions(contractions) or None)
