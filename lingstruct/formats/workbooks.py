"""Excel and OpenDocument workbooks, read by python-calamine."""

import datetime
import re
import warnings
from collections.abc import Iterator
from typing import IO, Any

from lingstruct.errors import InputError, InputWarning
from lingstruct.formats.archives import open_member, opened_archive
from lingstruct.formats.input_file import InputFile
from lingstruct.runtime.signatures import OLD_OFFICE, WORKBOOK, ZIP

MAX_CELLS = 100_000_000  # from a sheet's first cell to its last, since the empty ones between take memory too

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_CELL_PLACE = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,7})"[^>/]*>')


def is_workbook(file: InputFile) -> bool:
    return file.binary == WORKBOOK or (file.binary in (ZIP, OLD_OFFICE) and file.suffix in WORKBOOK_SUFFIXES)


def sheet_rows(file: InputFile) -> Iterator[tuple[int, list[str]]]:
    """The number and the cells of each row of the workbook's largest visible sheet."""
    try:
        import python_calamine as calamine
    except ImportError:
        remedy = "install lingstruct[workbooks], or save it as CSV in UTF-8"
        raise InputError(f"is a workbook; {remedy}", file.name) from None
    with file.seekable() as stream:
        if file.binary != OLD_OFFICE:
            _check_size(stream, file.name)
            stream.seek(0)
        try:
            book = calamine.CalamineWorkbook.from_filelike(stream)
            visible = [it.name for it in book.sheets_metadata if it.visible == calamine.SheetVisibleEnum.Visible]
            every = (book.get_sheet_by_name(name, load_merged_cells=False) for name in visible)
            sheets = [sheet for sheet in every if sheet.height]
        except calamine.CalamineError as error:
            raise InputError(f"cannot be read as a workbook ({error}); save it as CSV in UTF-8", file.name) from None
    if not sheets:
        return
    sheet = max(sheets, key=lambda it: it.height * it.width)
    if len(sheets) > 1:
        message = f"{file.name} has {len(sheets)} sheets, of which only the largest, {sheet.name!r}, is read"
        warnings.warn(f"{message}; save any other that you need as a file of its own", InputWarning, stacklevel=2)
    for number, values in enumerate(sheet.to_python(), sheet.start[0] + 1):
        yield number, list(map(_shown, values))


def _check_size(stream: IO[bytes], name: str) -> None:
    with opened_archive(stream, name) as archive:
        for member in archive.namelist():
            if member.startswith("xl/worksheets/") and member.endswith(".xml"):
                columns, height = set[bytes](), 0
                for block in open_member(archive, member, name).data():
                    if places := _CELL_PLACE.findall(block):
                        columns.update(column for column, _ in places)
                        height = int(places[-1][1])
                if height * max(map(_column_number, columns), default=0) > MAX_CELLS:
                    message = f"has a sheet that spans over {MAX_CELLS:,} cells"
                    raise InputError(f"{message}; delete stray cells far from the table, or save it as CSV", name)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _shown(value: Any) -> str:
    """A cell as a spreadsheet shows it by default."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date())
    return str(value).replace("\r\n", "\n")
