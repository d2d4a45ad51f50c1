import ast
import re
from pathlib import Path

import lingstruct

PACKAGE = Path(lingstruct.__file__).parent


def test_only_the_command_line_names_options():
    """The library writes `keyword`, which the command line turns into its option. Whole commands may be quoted."""
    found = [
        f"{path.relative_to(PACKAGE)}:{text.lineno}"
        for path in PACKAGE.rglob("*.py")
        if PACKAGE / "cli" not in path.parents
        for statement in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(statement, ast.Call | ast.Assign)
        for text in ast.walk(statement)
        if isinstance(text, ast.Constant) and re.search(r"(?:^| )--[a-z]{2}", re.sub("`.*?`", "", str(text.value)))
    ]
    assert not found
