"""Compare ways of building one project, and print the basis of one estimate."""

from functools import partial
from string import ascii_uppercase
from typing import Annotated

from fastapi import Query, Request, Response
from fastapi.responses import HTMLResponse

from gridseer.api.routing import AnyCaller, ServicesDep, heavy
from gridseer.console.addresses import Entries
from gridseer.console.forms import Form
from gridseer.console.models.estimating import NOT_FOR_TYPING
from gridseer.console.models.typed_rows import as_row, inputs_of, starting_row, typed_row
from gridseer.console.models.versions import ViewedDep
from gridseer.console.rendering import HEADERS, page, page_router
from gridseer.reports.page import CONTENT_POLICY
from gridseer.workflows.serving.answer import CostComparison, compare_costs
from gridseer.workflows.serving.basis import CostBasis, basis_of_estimate

MOST_OPTIONS = 4

router = page_router()


@router.get("/models/{name}/options")
def compare_options(
    request: Request,
    viewed: ViewedDep,
    entries: Entries,
    caller: AnyCaller,
    services: ServicesDep,
    count: Annotated[int, Query(alias="options", ge=2, le=MOST_OPTIONS)] = 2,
) -> Response:
    """The first option is the Estimate page's project, and a further one starts as a copy of it."""
    viewed.require("project-cost")
    form, inputs = Form(entries, CostComparison, without=[*NOT_FOR_TYPING, "baseline"]), inputs_of(services, viewed)
    first = typed_row(form, starting_row(inputs))
    rows = {"in": first} | {letter: typed_row(form, first, letter) for letter in ascii_uppercase[1:count]}
    show = partial(page, request, "cost/options.html", form, viewed=viewed, inputs=inputs, rows=rows, most=MOST_OPTIONS)
    with form.keeping_refusal():
        asked = form.options(CostComparison, rows=list(map(as_row, rows.values())), **viewed.choice)
        differing = [name for name in first if len({row[name] for row in rows.values()}) > 1]
        answer = compare_costs(services, asked, caller) if differing else None
        return show(answer=answer, differing=differing, level=asked.level)
    return show(answer=None)


@router.get("/models/{name}/basis")
@heavy
def print_basis(viewed: ViewedDep, entries: Entries, caller: AnyCaller, services: ServicesDep) -> Response:
    viewed.require("project-cost")
    form = Form(entries, CostBasis, without=NOT_FOR_TYPING)
    row = as_row(typed_row(form, starting_row(inputs_of(services, viewed))))
    with form.keeping_refusal():
        html = basis_of_estimate(services, form.options(CostBasis, rows=[row], **viewed.choice), caller)
        return HTMLResponse(html, headers=HEADERS | {"Content-Security-Policy": CONTENT_POLICY})
    raise form.refused()
