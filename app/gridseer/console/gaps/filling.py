"""Fill a meter file: a table of its meters, each meter's chart, and the methods compared on it."""

from typing import Any

from fastapi import Request, Response

from gridseer.api.routing import heavy
from gridseer.console.addresses import Entries, Held, Offset, SaveAs, hold_and_show
from gridseer.console.downloads import ENERGY_DECIMALS, download
from gridseer.console.forms import Form
from gridseer.console.gaps.held_fill import HeldFill
from gridseer.console.gaps.meter_chart import meter_chart
from gridseer.console.rendering import page, page_router
from gridseer.console.zoom import From, Until
from gridseer.errors import InvalidInput
from gridseer.gaps.evaluate import compare_on_own_gaps
from gridseer.workflows.filling.facts_file import read_facts
from gridseer.workflows.filling.files import FileFillOptions

router = page_router()
router.add_api_route("/fill", hold_and_show, methods=["POST"])


def _fill(form: Form) -> HeldFill:
    options = form.options(FileFillOptions, **({} if form.text("decimals") else {"decimals": ENERGY_DECIMALS}))
    if form.text("facts"):
        with form.file("facts").open() as source:
            options = options.with_facts(read_facts(source))
    return HeldFill(form.file(), options)


@router.get("/fill")
@heavy
def list_meters(
    request: Request, entries: Entries, held: Held, save_as: SaveAs = None, offset: Offset = 0, find: str = ""
) -> Response:
    form = Form(entries, FileFillOptions, held=held)
    if form.text("file") and form.text("kind"):  # a file dropped on the first page comes without its kind
        with form.keeping_refusal():
            fill = _fill(form)
            if save_as:
                return download(fill.fill().to_bytes(save_as), save_as, f"{fill.file.stem}-filled")
            overview = fill.overview()
            form.findings = overview["findings"]
            found = [row for row in overview["meters"] if find.strip().casefold() in row["meter_id"].casefold()]
            shown = {"overview": overview, "meters": found, "offset": offset}
            return page(request, "gaps/fill.html", form, **shown)
    return page(request, "gaps/fill.html", form, overview=None)


@router.get("/fill/meter")
@heavy
def show_meter(request: Request, entries: Entries, held: Held, start: From = None, end: Until = None) -> Response:
    form = Form(entries, FileFillOptions, held=held)
    with form.keeping_refusal():
        fill = _fill(form)
        row, neighbours = _chosen_meter(fill, form)
        series = fill.series(row["place"])
        shown = {"row": row, "neighbours": neighbours, "series": series, "chart": meter_chart(series, start, end)}
        return page(request, "gaps/meter.html", form, **shown)
    return page(request, "gaps/fill.html", form, overview=None)


@router.get("/fill/methods")
@heavy
def compare_methods(request: Request, entries: Entries, held: Held) -> Response:
    form = Form(entries, FileFillOptions, held=held)
    with form.keeping_refusal():
        fill = _fill(form)
        row, neighbours = _chosen_meter(fill, form)
        comparison = compare_on_own_gaps(fill.series(row["place"]), fill.options)
        shown = {"row": row, "neighbours": neighbours, "comparison": comparison, "options": fill.options}
        return page(request, "gaps/methods.html", form, **shown)
    return page(request, "gaps/fill.html", form, overview=None)


def _chosen_meter(fill: HeldFill, form: Form) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the meter's row, and the rows before and after it."""
    rows = fill.overview()["meters"]
    for at, row in enumerate(rows):
        if (row["meter_id"], row["channel"]) == (form.text("meter"), form.text("channel")):
            places = {"Previous meter": at - 1, "Next meter": at + 1}
            return row, {name: rows[place] for name, place in places.items() if 0 <= place < len(rows)}
    raise InvalidInput("The file has no such meter. Fill the gaps to see its meters.", "unknown_meter")
