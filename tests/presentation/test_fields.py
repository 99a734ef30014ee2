import pytest

from gridseer.errors import InvalidInput
from gridseer.online_rate.options import ForecastOptions
from gridseer.presentation.fields import fields_of, typed_in
from gridseer.project_cost.options import CostOptions

FIELDS = fields_of(CostOptions, ForecastOptions)


@pytest.mark.parametrize(
    ("name", "texts", "value"),
    [
        ("unit", ["a", " b: c "], "b: c"),
        ("exclude", ["a, b\r\n\r\nc", "d"], ["a, b", "c", "d"]),
        ("price_index", ["2020: 100\n2021\t104.5"], {"2020": "100", "2021": "104.5"}),
        ("threshold", ["98"], "98"),
        ("threshold", ["98", "zone: 1:97"], {"*": "98", "zone: 1": "97"}),
    ],
)
def test_texts_take_their_fields_shape(name, texts, value):
    assert typed_in(FIELDS, [(name, text) for text in texts]) == {name: value}


def test_a_blank_entry_leaves_the_default():
    assert typed_in(FIELDS, [("level", " "), ("features", "\n")]) == {}


def test_an_entry_without_its_key_is_refused():
    with pytest.raises(InvalidInput, match="price_index"):
        typed_in(FIELDS, [("price_index", "2020:100\n104")])
