import pytest

from gridseer.errors import InvalidInput
from gridseer.online_rate.options import ForecastOptions
from gridseer.presentation.fields import fields_of, typed_in
from gridseer.project_cost.options import CostOptions
from gridseer.workflows.filling.options import FileFillOptions

FIELDS = fields_of(CostOptions, ForecastOptions, FileFillOptions)


@pytest.mark.parametrize(
    ("name", "texts", "value"),
    [
        ("unit", ["a", " b: c "], "b: c"),
        ("exclude", ["a, b\r\n\r\nc", "d"], ["a, b", "c", "d"]),
        ("price_index", ["2020: 100\n2021\t104.5"], {"2020": "100", "2021": "104.5"}),
        ("threshold", ["98"], "98"),
        ("threshold", ["98", "zone: 1:97"], {"*": "98", "zone: 1": "97"}),
        ("threshold", ["98,5 %", "north: 0.5%"], {"*": "98.5", "north": "0.005"}),
        ("price_index", ["2020\t1 104,5"], {"2020": "1104.5"}),
        *[("level", [text], "0.8") for text in ("0.8", "0,8", "80", "80 %", "P80")],
        *[("escalation_rate", [text], "0.03") for text in ("0.03", "3", "3%")],
        ("escalation_rate", ["0,5 %"], "0.005"),
        ("days", ["14 days"], "14"),
        *[("max_gap", [text], "PT1209600S") for text in ("14", "14 days", "2 weeks", "336h")],
        ("max_gap", ["P14D"], "P14D"),
        *[("as_of", [text], "2026-12-31") for text in ("31/12/2026", "12/31/2026", "31.12.2026", "31 Dec 2026")],
        ("holidays", ["3 Apr 2026\n2026-04-06"], ["2026-04-03", "2026-04-06"]),
        ("period_start", ["31/12/2026 06:30"], "2026-12-31T06:30:00"),
    ],
)
def test_texts_take_their_fields_shape(name, texts, value):
    assert typed_in(FIELDS, [(name, text) for text in texts]) == {name: value}


def test_a_blank_entry_leaves_the_default():
    assert typed_in(FIELDS, [("level", " "), ("features", "\n")]) == {}


def test_an_entry_without_its_key_is_refused():
    with pytest.raises(InvalidInput, match="price_index"):
        typed_in(FIELDS, [("price_index", "2020:100\n104")])


@pytest.mark.parametrize(
    ("name", "text", "remedy"),
    [
        ("as_of", "03/04/2026", "Name the month"),
        ("as_of", "soon", "is not a date"),
        ("threshold", "1,234", "could be"),
        ("threshold", "n/a", "is not a number"),
        ("max_gap", "3 months", "like 14 days"),
    ],
)
def test_what_could_be_read_in_two_ways_or_in_none_is_refused_with_a_remedy(name, text, remedy):
    with pytest.raises(InvalidInput, match=remedy) as refusal:
        typed_in(FIELDS, [(name, text)])
    assert refusal.value.fields == [name]


def test_day_first_settles_a_typed_date_too():
    assert typed_in(FIELDS, [("as_of", "03/04/2026"), ("day_first", "true")])["as_of"] == "2026-04-03"
