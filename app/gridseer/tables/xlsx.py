"""What the workbook reader doesn't tell of an xlsx file: what it would expand to, and which formulas lack a value."""

import html
import re
import zipfile
from collections.abc import Iterator

from openpyxl.utils import column_index_from_string

from gridseer.tables.grid import MAX_UNPACKED_BYTES, cell_too_long, check_bytes, check_cells

_BLOCK_BYTES = 2**20
_MAX_ELEMENT_BYTES = 8 * 2**20
_SHORT_TEXT_BYTES = 100  # cells that repeat so short a text take about as much room in the file as in memory
_PREFIX = rb"(?:\w{1,9}:)?"
# The address of a cell that holds something; those that only have a style close themselves.
_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})(\d{1,9})"[^>/]{0,200}>')
_OUTSIDE_CELLS = re.compile(rb"<" + _PREFIX + rb"(?:row\b|[a-zA-Z]{7})")  # the tags within a cell have short names
_SHARED_TEXT_START = re.compile(rb"<" + _PREFIX + rb"si\b")
_SHARED_TEXT_USE = re.compile(rb"""t=["']s["'][^>]{0,200}>\s*<""" + _PREFIX + rb"v>\s*(\d{1,9})")
_FORMULA = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"([^>/]{0,200})><f\b[^>]{0,200}>(?:[^<]*</f>)?(?:<v>([^<]*))?')


def check_workbook_size(archive: zipfile.ZipFile) -> None:
    """The reader allots the whole rectangle around a sheet's cells, and a copy of a shared text for each use."""
    check_bytes(sum(member.file_size for member in archive.infolist()), MAX_UNPACKED_BYTES)
    long_texts, text_bytes = _long_shared_texts(archive), 0
    for name in archive.namelist():
        rows = columns = 0
        for block in _blocks(archive, name, _OUTSIDE_CELLS) if "worksheets/" in name else ():
            if addresses := _FILLED_CELL.findall(block):
                rows = max(rows, int(addresses[-1][1]))
                letters = {letters for letters, _ in addresses}
                columns = max(columns, *(column_index_from_string(each.decode()) for each in letters))
                check_cells(rows * columns)
            if long_texts:
                text_bytes += sum(long_texts.get(int(number), 0) for number in _SHARED_TEXT_USE.findall(block))
                check_bytes(text_bytes, MAX_UNPACKED_BYTES)


def _long_shared_texts(archive: zipfile.ZipFile) -> dict[int, int]:
    """The size in bytes of each long text, by its number."""
    names = [name for name in archive.namelist() if name.lower().endswith("sharedstrings.xml")]
    blocks = (block for name in names for block in _blocks(archive, name, _SHARED_TEXT_START))
    texts = (text for block in blocks for text in _SHARED_TEXT_START.split(block)[1:])
    return {number: len(text) for number, text in enumerate(texts) if len(text) > _SHORT_TEXT_BYTES}


def _blocks(archive: zipfile.ZipFile, name: str, start: re.Pattern[bytes]) -> Iterator[bytes]:
    """A part of the archive in pieces, each cut before such a start."""
    rest = b""
    with archive.open(name) as part:
        while block := part.read(_BLOCK_BYTES):
            rest += block
            cut = max((found.start() for found in start.finditer(rest)), default=0)
            yield rest[:cut]
            rest = rest[cut:]
            if len(rest) > _MAX_ELEMENT_BYTES:
                raise cell_too_long()
    yield rest


def uncalculated_cells(archive: zipfile.ZipFile, sheet: str) -> list[tuple[int, int]]:
    """The rows and columns, from 1, of formulas that a program wrote and no spreadsheet has calculated."""
    if not {"xl/workbook.xml", "xl/_rels/workbook.xml.rels"} <= set(archive.namelist()):
        return []
    book = archive.read("xl/workbook.xml").decode(errors="replace")
    part = _sheet_part(book, archive.read("xl/_rels/workbook.xml.rels").decode(errors="replace"), sheet)
    if part not in archive.namelist():
        return []
    formulas = [
        formula
        for block in _blocks(archive, part, _OUTSIDE_CELLS)
        if b"<f" in block
        for formula in _FORMULA.findall(block)
    ]
    # Some writers store 0 for every formula, and ask the spreadsheet to calculate them when it opens the file.
    has_placeholders = 'fullCalcOnLoad="1"' in book and all(value in (b"", b"0") for *_, value in formulas)
    return [
        (int(row), column_index_from_string(letters.decode()))
        for letters, row, attributes, value in formulas
        if has_placeholders or (not value and b't="str"' not in attributes)
    ]


def _sheet_part(book: str, relations: str, sheet: str) -> str:
    relation = next((tag.get("r:id") for tag in _tags(book, "sheet") if tag.get("name") == sheet), None)
    target = next((tag.get("Target", "") for tag in _tags(relations, "Relationship") if tag.get("Id") == relation), "")
    return target.removeprefix("/") if target.startswith("/") else f"xl/{target}"


def _tags(text: str, name: str) -> Iterator[dict[str, str]]:
    for attributes in re.findall(rf"<{name} ([^<>]{{1,2000}})>", text):
        yield {key: html.unescape(value) for key, value in re.findall(r'([\w:]+)="([^"]*)"', attributes)}
