"""The form of a word that models see. It is part of the model format: changing it breaks saved models."""

import unicodedata

_APOSTROPHES = str.maketrans(dict.fromkeys("\u2018\u2019\u02bc", "'"))


def normalize(word: str) -> str:
    """The word in NFC, with curly and modifier apostrophes made straight."""
    return word if word.isascii() else unicodedata.normalize("NFC", word).translate(_APOSTROPHES)
