"""The `spans` format: JSON records with a text and its entities as offsets into it.

It reads what doccano, Prodigy, spaCy's tutorials and Label Studio export, as JSON Lines or as one array.
"""

from lingstruct.formats.format import Format
from lingstruct.formats.json_values import JSON_SUFFIXES, is_json
from lingstruct.formats.spans.reader import pieces
from lingstruct.formats.spans.writer import join, rewrite

FORMAT = Format("spans", pieces, suffixes=JSON_SUFFIXES, fits=lambda file, _: is_json(file), rewrite=rewrite, join=join)
