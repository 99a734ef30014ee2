import gzip
import io
import zipfile
from datetime import date
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook
from pandas.testing import assert_frame_equal

from gridseer.columns.options import ReadOptions
from gridseer.columns.typed import table_from_rows
from gridseer.errors import InvalidInput, TooLarge
from gridseer.tables.formats import open_grid
from gridseer.tables.read import read_table
from tests.tables.files import as_file, lines, workbook

ROWS = [
    {"site": f"0{n}", "day": f"2025-04-{n + 11}", "terrain": "hill, wet", "cost": 1000.5 + 7 * n} for n in range(1, 7)
]
HEADER = "site,day,terrain,cost"
BODY = ['{site},{day},"{terrain}",{cost}'.format(**row) for row in ROWS]
PLAIN = lines(HEADER, BODY)
CELLS = [[row["site"], date.fromisoformat(row["day"]), row["terrain"], row["cost"]] for row in ROWS]


def read(content, **options):
    return read_table(as_file(content), ReadOptions(**options))


def zipped(**members):
    target = io.BytesIO()
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return target.getvalue()


FORMS = {
    "plain": PLAIN,
    "mark and CRLF": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "CR": PLAIN.replace("\n", "\r"),
    "UTF-16 with tabs": pd.DataFrame(ROWS).to_csv(sep="\t", index=False).encode("utf-16"),
    "pipes": pd.DataFrame(ROWS).to_csv(sep="|", index=False),
    "European": lines(
        "sep=;",
        "site;day;terrain;cost;",
        [f"0{n};{n + 11}.04.2025;hill, wet;1.{7 * n:03},50 €;" for n in range(1, 7)],
    ),
    "titles": lines("Projects, 2025", "Exported,2025-05-01", "", HEADER, BODY),
    "groups": lines("Where,,What,", HEADER, BODY),
    "units": lines(HEADER, ",,,(kEUR)", BODY),
    "dashes for units": lines(HEADER, ",,-,-", BODY),
    "empty rows": lines(HEADER, BODY[:2], "", " ", BODY[2:], ",,,"),
    "repeated header": lines(HEADER, BODY[:3], HEADER, BODY[3:]),
    "total and note": lines(HEADER, BODY, "Total,,,6150", "", "Prices exclude tax"),
    "unlabelled total": lines(HEADER, BODY, ",,,6150"),
    "gzip": gzip.compress(PLAIN.encode()),
    "zip": zipped(table=PLAIN),
    "xlsx": workbook(notes=[["Read me"]], data=[["Projects"], [], *([None, *row] for row in [list(ROWS[0]), *CELLS])]),
    # A title row, then CELLS under their header, written once with xlwt.
    "xls": Path(__file__).with_name("projects.xls").read_bytes(),
    "parquet": pd.DataFrame(CELLS, columns=list(ROWS[0])).astype({"cost": "float32"}).to_parquet(),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_file_gives_the_same_table_as_its_rows_in_json(form):
    assert_frame_equal(read(FORMS[form]).frame, table_from_rows(ROWS).frame)


@pytest.mark.parametrize(
    ("header", "encoding"),
    [
        ("日期,在线率", "gb18030"),
        ("日期,在线率", "utf-8"),
        ("Période,Coût réel", "cp1252"),
        ("Größe,Maß", "utf-16-le"),
        ("撩夫浆钵,x", "utf-8"),
        ("area m²,£ cost", "utf-8"),
        ("Zählerstand,Größe", "cp1252"),
        ("日期,值", "gb18030"),
    ],
)
def test_encodings(header, encoding):
    assert list(read(lines(header, ["1,2"] * 20).encode(encoding)).frame) == header.split(",")


def test_every_guess_is_a_finding():
    codes = {
        finding["code"] for form in ("European", "total and note", "xlsx") for finding in read(FORMS[form]).findings
    }
    assert codes == {"header_found", "date_format", "decimal_mark", "sign_dropped", "rows_skipped", "sheet_chosen"}
    assert read(PLAIN).findings == []


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("a,b\n1,x\n", [{"a": 1, "b": "x"}]),
        ("a,b\nx,y\nz,\n", [{"a": "x", "b": "y"}, {"a": "z", "b": None}]),
        ("cost\n1\n2\n", [{"cost": 1}, {"cost": 2}]),
        ("name,2024,2025\nx,1,2\n", [{"name": "x", "2024": 1, "2025": 2}]),
        ("a,b,c\n1,,\n,,\n2,3,4\n", [{"a": 1, "b": None, "c": None}, {"a": 2, "b": 3, "c": 4}]),
        (",In,Out\nday,kWh,kWh\n2025-04-03,1,2\n", [{"day": "2025-04-03", "In kWh": 1, "Out kWh": 2}]),
        ("scope,zone,cost\nTotal,north,1\n", [{"scope": "Total", "zone": "north", "cost": 1}]),
    ],
)
def test_small_and_odd_tables_lose_no_row(content, rows):
    assert read(content).to_rows() == rows


def test_a_bad_cell_in_the_first_record_does_not_make_it_the_header():
    table = read(lines("zone,terrain,cost", "north,hill,abt 3", [f"south,flat,{n * n}" for n in range(9)]))
    assert "row 1: 'abt 3'" in table.unreadable["cost"]
    assert len(table.frame) == 10


@pytest.mark.parametrize(
    ("content", "field", "options", "value"),
    [
        ("x,y\n03/04/2025,1\n", "day_first", {"day_first": True}, "2025-04-03"),
        ('x,y\n"1,234",1\n', "decimal", {"decimal": "."}, 1234),
        ("x;y\n1.234;1\n", "decimal", {"decimal": ","}, 1234),
        (workbook(a=[["x", "y"], [1, 2]], b=[["x", "y"], [3, 4]]), "sheet", {"sheet": "B"}, 3),
    ],
    ids=["date", "comma", "point", "sheet"],
)
def test_an_ambiguous_file_is_refused_with_the_field_that_settles_it(content, field, options, value):
    with pytest.raises(InvalidInput, match=f"`{field}`"):
        read(content)
    assert read(content, **options).to_rows()[0]["x"] == value


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (b"", "empty_table"),
        ("a,b\n", "empty_table"),
        ("a,b\n1,2\n1,234,5\n", "ragged_row"),
        (lines("a,b", ["1,2"] * 700, "1,234,5"), "ragged_row"),
        (lines("a,b", ["1,2"] * 700, "1,234,,5"), "ragged_row"),
        ('a,b\n1,"2\n3,4\n', "open_quote"),
        ("a,b\n1,2\x003\n4,5\n6,7\n", "not_text"),
        ('[{"a": 1}]', "unreadable_file"),
        (FORMS["gzip"][:-20], "unreadable_file"),
        (FORMS["xlsx"][:-200], "unreadable_file"),
        (FORMS["parquet"][:-20], "unreadable_file"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "unreadable_file"),
        (gzip.compress(FORMS["gzip"]), "unreadable_file"),
        (zipped(a=PLAIN, b=PLAIN), "unreadable_file"),
        (pd.DataFrame({"a": [[1]]}).to_parquet(), "bad_cell"),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isidentifier() else "",
)
def test_a_broken_file_is_refused(content, code):
    with pytest.raises(InvalidInput) as refusal:
        read(content)
    assert refusal.value.code == code


def test_unpacking_stops_at_the_limit():
    source = as_file(gzip.compress(b"1,2\n" * 10_000_000))
    with pytest.raises(TooLarge, match="unpacks"), open_grid(source, ReadOptions(), max_bytes=2**20) as grid:
        grid.whole()


def test_a_stray_cell_far_from_the_table_is_refused_before_room_is_made_for_it():
    book, target = Workbook(), io.BytesIO()
    book.active["A1"], book.active["ZZ900000"] = "cost", 1
    book.save(target)
    with pytest.raises(TooLarge, match="stray cells"):
        read(target.getvalue())


@given(st.text('ab1,;.\t"\n -:/%', max_size=60))
def test_any_text_is_read_or_refused(text):
    try:
        table = read(text)
    except InvalidInput as refusal:
        assert refusal.code != InvalidInput.code
    else:
        assert len(table.to_rows()) == len(table.frame) > 0


def test_a_groups_subtotal_is_no_record_but_a_project_named_like_one_is():
    rows = ["A,110,1,10", "B,220,2,20", "North Total,,,30", "Rebuild in total,220,1,5"]
    assert read(lines("project,kv,circuits,km", rows)).frame["km"].tolist() == [10, 20, 5]


def test_a_wider_row_far_down_is_named():
    with pytest.raises(InvalidInput, match="Row 702 of the file has more cells"):
        read(lines("a,b", ["1,2"] * 700, "1,2,3,4,5", "1,2"))
    with pytest.raises(InvalidInput, match="Row 702 of the file opens a quote"):
        read(lines("a,b", ["1,2"] * 700, '1,"2', "1,2"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be", "gb18030"])
@pytest.mark.parametrize("sample_bytes", [1001, 1002, 1003])
def test_the_sample_never_cuts_a_character(encoding, sample_bytes, monkeypatch):
    monkeypatch.setattr("gridseer.tables.text._SAMPLE_BYTES", sample_bytes)
    assert set(read(lines("台区,值", ["1,北区"] * 300).encode(encoding)).frame["值"]) == {"北区"}


@pytest.mark.parametrize(
    ("content", "what"),
    [
        (b"\x89PNG\r\n\x1a\n" + bytes(50), "a picture"),
        (gzip.compress(b"\xff\xd8\xff\xe0" + bytes(50)), "a picture"),
        (b"%PDF-1.7\n\xe2\xe3\xcf\xd3", "a PDF"),
        (zipped(**{"[Content_Types].xml": "", "word/document.xml": ""}), "a Word document"),
        ("<!DOCTYPE html><table>", "a web page"),
        (bytes(range(256)) * 9, "unknown format"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_table_is_called_what_it_is(content, what):
    with pytest.raises(InvalidInput, match=what):
        read(content)
