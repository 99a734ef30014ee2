"""Try a model on one row typed into a form."""

from functools import partial

from fastapi import Request, Response

from gridseer.api.routing import AnyCaller, ServicesDep, heavy
from gridseer.console.addresses import Entries
from gridseer.console.forms import Form
from gridseer.console.models.typed_rows import as_row, inputs_of, starting_row, typed_row
from gridseer.console.models.versions import Viewed, ViewedDep
from gridseer.console.rendering import page, page_router
from gridseer.workflows.serving.answer import ESTIMATE_COSTS, ESTIMATE_RATES, JUDGE_COSTS, RowJob

NOT_FOR_TYPING = ("model", "version", "rows", "dataset", "file", "total")
FOR_PROGRAMMES = ("quantiles", "group_by", "shared_risk")
ALWAYS_ON = ("explain", "sensitivity")

router = page_router()


def job_for(viewed: Viewed, assess: bool) -> RowJob:
    if viewed.model["task"] == "online-rate":
        return ESTIMATE_RATES
    return JUDGE_COSTS if assess else ESTIMATE_COSTS


@router.get("/models/{name}/predict")
@heavy
def estimate_row(
    request: Request, viewed: ViewedDep, entries: Entries, caller: AnyCaller, services: ServicesDep
) -> Response:
    """The page opens with the answer for a typical row."""
    from gridseer.reports.estimate_plots import tornado

    quote = str(entries.get("quote", "")).strip()
    job, inputs = job_for(viewed, assess=bool(quote)), inputs_of(services, viewed)
    form = Form(entries, job.request, without=[*NOT_FOR_TYPING, *FOR_PROGRAMMES, *ALWAYS_ON])
    form.offer({"per": [column["name"] for column in inputs if column["kind"] == "number" and "is_year" not in column]})
    row = typed_row(form, starting_row(inputs))
    show = partial(page, request, "models/estimate.html", form, viewed=viewed, inputs=inputs, row=row)
    with form.keeping_refusal():
        quoted = {viewed.version["summary"]["target"]: quote} if quote else {}
        explained = {name: True for name in ALWAYS_ON if name in job.request.model_fields}
        asked = form.options(job.request, rows=[as_row(row | quoted)], **viewed.choice, **explained)
        answer = job.answer(services, asked, caller)
        estimate = answer[job.listed_in][0]
        plot = tornado(estimate) if estimate.get("sensitivity") else None
        return show(answer=answer, estimate=estimate, tornado=plot, level=asked.level)
    return show(answer=None, estimate=None)
