"""Reports as Chromium lays them out."""

import pytest

from tests.reports.versions import report_of
from tests.support.browser import browser, page  # noqa: F401
from tests.support.calls import problem

# Returns each label of a visible plot that is too small, cut off, or on top of another.
UNREADABLE_LABELS = """() => [...document.querySelectorAll("svg")].filter(svg => svg.checkVisibility()).flatMap(svg => {
  const frame = svg.getBoundingClientRect(), scale = frame.width / svg.viewBox.baseVal.width;
  const labels = [...svg.querySelectorAll("text")].map(text => [text, text.getBoundingClientRect()]);
  const meet = (a, b) => a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 5 && b.top < a.bottom - 5;
  return labels.filter(([text, box]) =>
    scale * parseFloat(getComputedStyle(text).fontSize) < 10
    || box.left < frame.left - 2 || box.right > frame.right + 2
    || labels.some(([other, otherBox]) => other !== text && meet(box, otherBox))
  ).map(([text]) => `${svg.ariaLabel}: ${text.textContent}`);
})"""


@pytest.mark.parametrize("width_px", [375, 1280])
@pytest.mark.parametrize("case", ["awkward cost", "wide classic cost", "one useless input", "awkward classic rate"])
def test_every_label_can_be_read_and_the_page_fits_the_screen(page, case, width_px):  # noqa: F811
    page.set_viewport_size({"width": width_px, "height": 800})
    page.set_content(report_of(case))
    assert page.evaluate(UNREADABLE_LABELS) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width_px


@pytest.mark.parametrize("model", ["demo-cost", "demo-rate"])
def test_a_served_report_loads_under_its_policy(page, client, model):  # noqa: F811
    response = page.goto(str(client.base_url.join(f"/v1/models/{model}/versions/production/report")))
    assert response.headers["content-security-policy"].startswith("default-src 'none'")
    assert page.locator("h1").inner_text() == f"{model} version 1"
    assert page.locator("svg:visible").count() > 20


def test_an_unknown_version_has_no_report(client):
    assert problem(client.get("/v1/models/demo-cost/versions/99/report"), 404)["code"] == "unknown_version"
