"""Random text with all that the scan looks for, and what may lie between tokens."""

import regex
from hypothesis import strategies as st

SPACE = regex.compile(r"[\s\x00-\x1f\u200b\ufeff\p{Cf}]*")
PIECES = [
    *"aAbZéя1 2\n\n..,'’‘\"-:;!?()@/+#&*…。中ก्\u0301\u200d\u200e\xad\xa0\u200b\u2029🇸😀ʼאΩ",
    *"|[]_²ivཀ་ሀक৷கب؟①",
    "The ",
    "n't",
    "http://",
    "l'",
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.characters(codec="utf-8"), max_size=40).map("".join)
