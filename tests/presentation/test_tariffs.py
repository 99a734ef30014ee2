import pytest

from gridseer.presentation.tariffs import tariff_lines, typed_tariff

WORKDAYS = ["mon", "tue", "wed", "thu", "fri"]


@pytest.mark.parametrize(
    ("line", "band"),
    [
        ("peak: mon-fri 16:00-20:00", {"days": WORKDAYS, "start": "16:00", "end": "20:00"}),
        ("peak: Monday to Friday, 7 – 9:30", {"days": WORKDAYS, "start": "07:00", "end": "09:30"}),
        ("peak: 23:00-7:00", {"start": "23:00", "end": "07:00"}),
        ("peak: sat-mon, holidays", {"days": ["sat", "sun", "mon", "holiday"]}),
    ],
)
def test_a_band_is_read_as_people_write_it(line, band):
    assert typed_tariff(line) == {"bands": [{"name": "peak", **band}]}


@pytest.mark.parametrize("line", ["peak", "peak: evenings", "peak: 4pm-8pm", "peak: 7-9 16-20", "16:00-20:00"])
def test_what_is_not_understood_is_refused(line):
    with pytest.raises(ValueError, match="Write it like"):
        typed_tariff(line)


def test_a_tariff_comes_back_from_its_lines():
    tariff = typed_tariff("peak: mon-fri 16:00-20:00\nrest: sun holiday 00:00-00:00")
    assert typed_tariff(tariff_lines(tariff)) == tariff
