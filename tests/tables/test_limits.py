"""Small files that expand to far more than they weigh are refused before they do."""

import gzip
import io
import tracemalloc
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from gridseer.columns.options import ReadOptions
from gridseer.errors import InvalidInput, TooLarge
from gridseer.tables.formats import open_grid
from gridseer.tables.read import read_table
from tests.tables.files import as_file, workbook
from tests.tables.meters.exports import read

LONG = "x" * 32_000
FEED = b'<feed xmlns:espi="http://naesb.org/espi">'
MESSAGE = b"UNB+UNOC:3'UNH+1+MSCONS:D:04B:UN'"


def packed(start, repeated):
    """250 MB, in members that gzip reads as one file."""
    return gzip.compress(start) + gzip.compress(repeated * (10**6 // len(repeated))) * 250


def shared_text():
    rows = "".join(f'<row r="{row}"><c r="A{row}" t="s"><v>1</v></c></row>' for row in range(1, 30_001))
    parts = {
        "xl/sharedStrings.xml": f"<sst><si><t>a</t></si><si><t>{LONG}</t></si></sst>",
        "xl/worksheets/sheet1.xml": f"<worksheet><sheetData>{rows}</sheetData></worksheet>",
    }
    target = io.BytesIO()
    with zipfile.ZipFile(as_file(workbook(data=[[1]]))) as source, zipfile.ZipFile(target, "w") as archive:
        for name, part in ({name: source.read(name) for name in source.namelist()} | parts).items():
            archive.writestr(name, part, zipfile.ZIP_DEFLATED)
    return target.getvalue()


def parquet(text, rows, **settings):
    target = io.BytesIO()
    column = pa.DictionaryArray.from_arrays(pa.repeat(0, rows), [text])
    pq.write_table(pa.table({"name": column}), target, compression="zstd", store_schema=False, **settings)
    return target.getvalue()


TABLES = {
    "shared text": (shared_text, "file_too_large"),
    "parquet": (lambda: parquet(LONG, 60_000), "file_too_large"),
    "parquet cell": (lambda: parquet(LONG * 100, 600), "cell_too_long"),
    "cell": (lambda: packed(b"a,b\n1,", b"x"), "row_too_long"),
    "quoted cell": (lambda: packed(b'a,b\n1,"', b"x" * 99 + b"\n"), "row_too_long"),
    "long cells": (lambda: packed(b"a,b\n", b"1," + b"x" * 40_000 + b"\n"), "cell_too_long"),
    "long cell across blocks": (lambda: b"a,b\n" + b"1,2\n" * 61_000 + b"1," + b"x" * 32_768 + b"\n", "cell_too_long"),
    "long cell of short lines": (lambda: b'a,b\n1,"' + b"x\n" * 20_000 + b'"\n', "cell_too_long"),
    "short lines": (lambda: packed(b"a\n", b"x\n"), "too_many_rows"),
    "empty lines": (lambda: packed(b"a,b\n1,2\n", b"\n"), "too_many_rows"),
}
DOCUMENTS = {
    "NEM12 rows": (lambda: packed(b"100,NEM12\n", b"500\n"), "too_many_rows"),
    "XML text": (lambda: packed(FEED, b"x"), "cell_too_long"),
    "XML attribute": (lambda: packed(FEED + b'<a b="', b"x"), "cell_too_long"),
    "XML depth": (lambda: packed(FEED, b"<a>"), "too_deep"),
    "XML elements": (lambda: packed(FEED, b"<a/>"), "too_many_rows"),
    "EDIFACT segment": (lambda: packed(MESSAGE, b"x"), "row_too_long"),
    "EDIFACT segments": (lambda: packed(MESSAGE, b"'"), "too_many_rows"),
}


@pytest.mark.parametrize("name", TABLES | DOCUMENTS)
def test_a_small_file_that_expands_is_refused(name):
    make, code = (TABLES | DOCUMENTS)[name]
    content = make()
    assert len(content) < 2**20
    with pytest.raises(TooLarge) as refusal:
        read_table(as_file(content)) if name in TABLES else read(content)
    assert refusal.value.code == code


def test_repeated_text_below_the_limit_is_held_once():
    content = parquet(LONG, 6_000)
    tracemalloc.start()
    try:
        with open_grid(as_file(content), ReadOptions()) as grid:
            assert len(grid.whole()) == 6_001
        assert tracemalloc.get_traced_memory()[1] < 10 * 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("entity", ['"ha"', 'SYSTEM "readings.txt"'])
def test_no_entity_is_ever_expanded(entity):
    with pytest.raises(InvalidInput, match="DOCTYPE"):
        read(f"<!DOCTYPE feed [<!ENTITY a {entity}>]>".encode() + FEED + b"&a;</feed>")
