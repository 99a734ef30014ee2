"""The main pages in a second browser, by keyboard."""

import pytest

from tests.console.steps import EXAMPLES, PHONE, as_number
from tests.support.firefox import ENTER, firefox

LENGTH = '[name="in.length_km"]'


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    with firefox(tmp_path_factory.mktemp("firefox")) as running:
        yield running


def test_an_estimate_and_its_form_agree_after_back_and_reload(tab, server):
    def shown():
        return tab.value(f"document.querySelector({LENGTH!r}).value"), as_number(tab.text(".headline"))

    tab.open(f"{server.url}/models/demo-cost/predict?in.length_km=20")
    short = shown()
    with tab.loading():
        tab.type(LENGTH, f"60,5{ENTER}")
    long = shown()
    assert long[0] == "60,5" and long[1] > 2 * short[1]
    with tab.loading():
        tab.value("history.back()")
    assert shown() == short
    tab.type(LENGTH, "60,5")
    with tab.loading():
        tab.value("location.reload()")
    assert shown() == long


def test_a_file_is_filled_and_a_meter_drawn_on_a_phone(tab, server):
    tab.open(f"{server.url}/fill?kind=interval", PHONE["width"])
    with tab.loading():
        tab.choose(EXAMPLES / "readings.csv")
    assert "worst first" in tab.text(".result h2")
    with tab.loading():
        tab.type(".result td a", ENTER)
    assert tab.value("document.querySelector('#chart svg.narrow').getBoundingClientRect().height") > 200
    assert tab.value("document.documentElement.scrollWidth") <= PHONE["width"]
