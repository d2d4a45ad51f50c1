"""A rough Latin spelling of any alphabet, by which names find each other across scripts."""

import unicodedata
from functools import cache


def romanized(word: str) -> str:
    return "".join(map(_latin, word))


@cache
def _latin(character: str) -> str:
    """Unicode names most letters by their sound: DELTA and DE give d, EL gives l, E WITH ACUTE gives e."""
    name = unicodedata.name(character, "").partition(" WITH ")[0]
    if " LETTER " not in name:
        return str(unicodedata.digit(character, character))
    sound = name.split()[-1].lower()
    letter = sound[1] if len(sound) == 2 and sound[0] in "aeiou" else sound[0]
    return {"k": "c", "y": "i"}.get(letter, letter)
