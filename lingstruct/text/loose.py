"""Much parallel text has been through a tokenizer that put spaces around apostrophes."""

import re
from collections import Counter

from lingstruct.text.normalize import normalize
from lingstruct.text.rules import Rules

_LOOSE = re.compile(r"(?<!\w)(\w{1,40})(?: (['’]) ?|(['’]) )(?=(\w{1,40}))")
_LEAST_COUNT = 5


def with_apostrophes_rejoined(text: str, rules: Rules) -> str:
    """Joins a loose apostrophe to a clitic that the rules list, or to a word that is mostly found beside one."""
    if not any(loose in text for loose in (" '", "' ", " ’", "’ ")):
        return text
    proclitics, enclitics = set(rules.proclitics), set(rules.enclitics)
    if text.count(" ' ") + text.count(" ’ ") >= _LEAST_COUNT:
        chunks = normalize.lower(text).replace("’", "'").split()
        totals, alone = Counter(chunks), [place for place, chunk in enumerate(chunks[1:-1], 1) if chunk == "'"]
        for found, side, spelling in [(proclitics, -1, "{}'"), (enclitics, 1, "'{}")]:
            for word, count in Counter(chunks[place + side] for place in alone).items():
                if count >= _LEAST_COUNT and 2 * count > totals[word]:
                    found.add(spelling.format(word))

    def rejoined(match: re.Match[str]) -> str:
        before, after = normalize.lower(match[1]), normalize.lower(match[4])
        is_listed = f"'{after}" in rules.enclitics or f"{before[-1]}'{after}" in rules.enclitics
        mark = match[2] or match[3]
        if is_listed or (f"'{after}" in enclitics and f"{before}'" not in proclitics):
            return match[1] + mark
        if f"{before}'" in proclitics:
            return f"{match[1]}{mark} "
        return match[0]

    return _LOOSE.sub(rejoined, text) if proclitics or enclitics else text
