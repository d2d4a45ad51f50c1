"""The case of a lemma, which is chosen apart from its letters."""

import unicodedata
from typing import NamedTuple

from lingstruct.models.morphology.edits import COPY, Edit
from lingstruct.text.normalize import Normalization

AS_WRITTEN, LOWER, TITLE, UPPER = CASES = range(4)


class Word(NamedTuple):
    """A word in its context. `tag` is its UPOS, and `details` its XPOS and features."""

    form: str
    lower: str  # normalized
    tag: str
    details: str
    opens_sentence: bool

    def lemma(self, edit: Edit, case: int, spelling: Normalization) -> str:
        """The lemma in the user's own characters, as far as it copies the word's."""
        if case == AS_WRITTEN and edit is COPY:
            return self.form
        written = unicodedata.normalize("NFC", self.form)
        if len(written) != len(self.lower):  # it has invisible marks or ligatures
            written = spelling(written)
        if case != AS_WRITTEN:
            written = spelling.lower(written)
        lemma = edit.apply(self.lower, written if len(written) == len(self.lower) else None) or self.form
        if case == TITLE:
            return _upper(lemma[0], spelling) + lemma[1:]
        return _upper(lemma, spelling) if case == UPPER else lemma

    def case_names(self, lemma: str) -> tuple[str, ...]:
        """What decides the case of the normalized lower-case lemma, from the most specific on."""
        form, tag = self.form, self.tag
        shape = "lower" if form == form.lower() else "upper" if form.isupper() and len(form) > 1 else "title"
        if shape == "title" and form[1:] != form[1:].lower():
            shape = "mixed"
        place = f"{shape}\t{self.opens_sentence}\t{tag}"
        return f"case\t{place}\t{lemma}", f"case\t{shape}\t{tag}\t{lemma}\t", f"case\t{place}", f"case\t{shape}"


def _upper(text: str, spelling: Normalization) -> str:
    dotted = "I" in spelling.capitals  # where I is the capital of another letter than i
    return (text.replace("i", "İ") if dotted else text).upper()
