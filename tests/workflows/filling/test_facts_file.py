import pytest

from gridseer.errors import InvalidInput
from gridseer.gaps.facts import ChannelFacts
from gridseer.workflows.filling.facts_file import read_facts
from tests.tables.files import as_file, lines

HEADER = "meter_id,fact,start,end,value,opening"
PLAIN = lines(
    HEADER,
    [
        "007,multiplier,2026-01-20,,0.5,",
        "007,exchange,2026-01-20 14:00,,4100.5,0",
        "007,max_power,,,23,",
        "B,vacancy,2026-01-13,,,",
        "B,power_cut,2026-01-14 01:00,2026-01-14 03:00,,",
    ],
)
GERMAN = lines(
    "Meter ID;Fact;Start;End;Value;Opening;Remark",
    [
        "007;Multiplier;20.01.2026;;0,5;;new CT",
        "007;Exchange;20.01.2026 14:00;;4100,5;0;",
        ";;;;;;",
        "007;Max power;;;23;;",
        "B;Vacancy;13.01.2026;;;;",
        "B;Power cut;14.01.2026 01:00;14.01.2026 03:00;;;",
    ],
)


@pytest.mark.parametrize("content", [PLAIN, GERMAN])
def test_rows_become_each_meters_facts(content):
    assert read_facts(as_file(content)) == [
        ChannelFacts(
            meter_id="007",
            multipliers=[{"start": "2026-01-20", "value": 0.5}],
            exchanges=[{"at": "2026-01-20T14:00", "closing": 4100.5, "opening": 0}],
            max_power=23,
        ),
        ChannelFacts(
            meter_id="B",
            vacancies=[{"start": "2026-01-13"}],
            power_cuts=[{"start": "2026-01-14T01:00", "end": "2026-01-14T03:00"}],
        ),
    ]


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ("A,vacant,2026-01-13,,,", "Row 3: the fact 'vacant' must be one of"),
        ("A,multiplier,2026-01-13,2026-01-20,40,", "Row 3: multiplier takes only start, value"),
        ("A,multiplier,,,0,", "Row 3.*multiplier of 0"),
        ("A,multiplier,,,forty,", "Row 3: 'forty' is not a number"),
        ("A,exchange,2026-01-13,,5,", "Row 3, opening"),
        ("A,vacancy,03/04/2026,,,", "Row 3.*not a clear date"),
        ("A,vacancy,2026-01-13,2026-01-12,,", "Row 3.*after `start`"),
        ("A,max_power,,,12,", "Row 3.*already has another"),
        (",dial_digits,,,5,", "Row 3, meter_id"),
    ],
)
def test_a_bad_row_is_refused_by_its_number(row, said):
    with pytest.raises(InvalidInput, match=f"The facts file: {said}") as refusal:
        read_facts(as_file(lines(HEADER, ["A,max_power,,,23,", row])))
    assert refusal.value.fields == ["facts"]
