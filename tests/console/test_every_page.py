"""One walk over every page, in two browsers, by keyboard and at two widths, signed in behind a TLS proxy."""

import json

import pandas as pd
import pytest

from gridseer.console.pages import MODULES
from tests.console.steps import ADMIN_KEY, DESKTOP, EXAMPLES, PHONE, PREFIX, PROGRAMMERS_WORDS, as_number
from tests.support.browser import Chromium
from tests.support.firefox import firefox

# Each route, an address of it, and words that show it has drawn its answer. FILE stands for a held file of readings.
PAGES = [
    ("/", "/", "Latest jobs"),
    ("/login", "/login", "API key"),
    ("/jobs/{id}", "/jobs/demo-cost-training", "How good it is"),
    ("/datasets", "/datasets", "an earlier table"),
    ("/datasets/{id}", "/datasets/demo-projects", "120 rows"),
    ("/models/{name}", "/models/demo-rate", "All versions"),
    ("/models/{name}/report", "/models/demo-cost/report", "Open to print"),
    ("/models/{name}/predict", "/models/demo-cost/predict", "What drives it"),
    ("/models/{name}/predict", "/models/demo-rate/predict", "of such days"),
    ("/models/{name}/options", "/models/demo-cost/options?B.length_km=70", "Option A has the lowest"),
    ("/models/{name}/basis", "/models/demo-cost/basis", "A check by hand"),
    ("/models/{name}/file", "/models/demo-cost/file", "Judge the costs"),
    ("/models/{name}/forecast", "/models/demo-rate/forecast", "To see each district's causes"),
    ("/worklist", "/worklist?FILE", "Where to go on"),
    ("/fill", "/fill?FILE", "worst first"),
    ("/fill/meter", "/fill/meter?FILE&meter=home", "Maximum demand"),
    ("/fill/methods", "/fill/methods?FILE&meter=home", "Straight line"),
    ("/fleets", "/fleets", "demo-spare"),
    ("/new-fleet", "/new-fleet", "Tariff bands"),
    ("/fleets/{fleet}", "/fleets/demo", "Scorecard"),
    ("/fleets/{fleet}/worklist", "/fleets/demo/worklist", "hills-03"),
    ("/fleets/{fleet}/exceptions", "/fleets/demo/exceptions", "Long run of zeros"),
    ("/fleets/{fleet}/totals", "/fleets/demo/totals?meter_id=north-02", "on hold Long run of zeros"),
    ("/fleets/{fleet}/periods", "/fleets/demo/periods", "Billed from"),
    ("/fleets/{fleet}/periods/{number}", "/fleets/demo/periods/1", "1 adjustment since"),
    ("/fleets/{fleet}/meters", "/fleets/demo/meters?find=hills", "hills-12"),
    ("/fleets/{fleet}/meter", "/fleets/demo/meter?meter=north-01&start=2026-02-20", "Record the decision"),
    ("/fleets/{fleet}/history", "/fleets/demo/history?meter=north-01&at=2026-02-03T03:00", "What was decided"),
    ("/fleets/{fleet}/deliveries", "/fleets/demo/deliveries", "In run 1"),
    ("/fleets/{fleet}/settings", "/fleets/demo/settings", "Tariff bands"),
    (None, "/nowhere", "no page at this address"),
]
TEXT = "document.querySelector('main').innerText"
# Notes which controls the focus has yet to reach with a ring around them, and holds it on the last.
WATCH_FOCUS = """(() => {
  const controls = document.querySelectorAll("a[href], button, input:not([type=radio]), select, textarea, summary");
  const [first, ...others] = [...controls].filter((control) => control.checkVisibility());
  window.unreached = new Set(others);
  first?.focus();
  addEventListener("focusin", ({ target }) => {
    if (getComputedStyle(target.closest(".drop") ?? target).outlineStyle !== "none") unreached.delete(target);
  });
  addEventListener("keydown", (event) => event.key === "Tab" && !unreached.size && event.preventDefault());
  return unreached.size + document.querySelectorAll(".scroll, .options, .ticks").length;
})()"""
TYPED_FIELD = "[...document.querySelectorAll('[data-state] input:not([type])')].find((one) => one.checkVisibility())"
OUTSIDE_THE_PREFIX = f"""[...document.querySelectorAll("a[href], form")]
  .map((one) => one.getAttribute("href") ?? one.getAttribute("action"))
  .filter((to) => !to.startsWith("{PREFIX}/")).join()"""


@pytest.fixture(scope="module")
def firefox_tab(tmp_path_factory):
    with firefox(tmp_path_factory.mktemp("firefox")) as running:
        yield running


@pytest.fixture(params=["chromium", "firefox"])
def tab(request):
    if request.param == "firefox":
        return request.getfixturevalue("firefox_tab")
    page = request.getfixturevalue("page")
    page.expected_statuses = [404] * 3  # the last page: opened, reloaded and gone back to
    return Chromium(page)


def type_into(tab, field, *keys):
    tab.value(f"{field}.focus(); document.activeElement.select()")
    tab.press(*keys)


def assert_fits_and_reads_well(tab, size):
    tab.resize(size)
    assert tab.value("document.documentElement.scrollWidth") <= size["width"]
    assert not PROGRAMMERS_WORDS.findall(tab.value(TEXT))


def assert_tab_reaches_every_control(tab):
    tab.press(*["Tab"] * tab.value(WATCH_FOCUS))
    assert json.loads(tab.value("JSON.stringify([...unreached].map((control) => control.outerHTML))")) == []


def assert_reload_and_back_keep_the_page(tab, home):
    def shown():
        return tab.value(TEXT), tab.value(f"{TYPED_FIELD}?.value")

    before = shown()
    if has_field := before[1] is not None:
        type_into(tab, TYPED_FIELD, "7")
    with tab.loading():
        tab.value("location.reload()")
    reloaded = shown()
    assert reloaded[1] == "7" if has_field else reloaded == before
    with tab.loading():
        if tab.value("document.querySelector('.brand') && location.href") in (None, home):
            tab.value(f"location.assign('{home}fleets')")
        else:
            tab.value("document.querySelector('.brand').focus()")
            tab.press("Enter")
    with tab.loading():
        tab.value("history.back()")
    assert shown() == reloaded


def test_the_walk_has_every_page():
    routes = {route.path for module in MODULES for route in module.router.routes if "GET" in route.methods}
    assert routes == {route for route, _, _ in PAGES if route}


def test_every_page_works_by_keyboard_at_both_widths_and_after_reload_and_back(tab, locked, tmp_path, subtests):
    readings = pd.read_csv(EXAMPLES / "readings.csv")
    readings[readings["meter_id"] == "home"][:700].to_csv(tmp_path / "home.csv", index=False)
    tab.open(f"{locked.public_url}/fill?kind=interval")
    with tab.loading():
        type_into(tab, "document.querySelector('#key')", *ADMIN_KEY, "Enter")
    with tab.loading():
        tab.choose(tmp_path / "home.csv")
    held_file = tab.value("location.search")[1:]

    for _, address, words in PAGES:
        with subtests.test(address):
            tab.resize(DESKTOP)
            tab.open(locked.public_url + address.replace("FILE", held_file))
            assert words in tab.value(TEXT)
            assert tab.value(OUTSIDE_THE_PREFIX) == ""
            assert_fits_and_reads_well(tab, DESKTOP)
            assert_tab_reaches_every_control(tab)
            assert_fits_and_reads_well(tab, PHONE)
            assert_reload_and_back_keep_the_page(tab, f"{locked.public_url}/")


def test_in_firefox_an_estimate_and_its_form_agree_after_back_and_reload(firefox_tab, server):
    tab, length = firefox_tab, "document.getElementsByName('in.length_km')[0]"

    def shown():
        return tab.value(f"{length}.value"), as_number(tab.value("document.querySelector('.headline').innerText"))

    tab.open(f"{server.url}/models/demo-cost/predict?in.length_km=20")
    short = shown()
    with tab.loading():
        type_into(tab, length, *"60,5", "Enter")
    long = shown()
    assert long[0] == "60,5" and long[1] > 2 * short[1]
    with tab.loading():
        tab.value("history.back()")
    assert shown() == short
    type_into(tab, length, *"60,5")
    with tab.loading():
        tab.value("location.reload()")
    assert shown() == long
