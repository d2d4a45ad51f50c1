"""Writes the stored kinds of characters, and the built-in segmenting rules that are learnt from NTREX.

The other files in the rules' folder are not learnt.

LINGSTRUCT_DATA=... python scripts/build_rules.py
"""

import json
import os
from pathlib import Path

import lingstruct as ls
from lingstruct.text.characters import STORED_BLOCKS, STORED_KINDS, kinds_in

LANGUAGES = ["af", "cs", "cy", "da", "fo", "is", "lt", "mt", "nl", "sl"]
FOLDER = Path(ls.__file__).parent / "text" / "languages"

if __name__ == "__main__":
    STORED_KINDS.write_text(json.dumps({block: kinds_in(block) for block in STORED_BLOCKS}) + "\n")
    for language in LANGUAGES:
        path = Path(os.environ["LINGSTRUCT_DATA"], "bitext", f"en-{language}", "ntrex", f"{language}.txt.gz")
        rules = ls.Segmenter().learn(ls.read(path, format="lines")).rules_
        lines = [f" {json.dumps(name)}: {json.dumps(value, ensure_ascii=False)}" for name, value in rules.items()]
        (FOLDER / f"{language}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
