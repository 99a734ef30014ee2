"""The meters to visit, from an uploaded export or a log of missed days."""

from contextlib import ExitStack

from fastapi import Request, Response

from gridseer.api.routing import heavy
from gridseer.console.addresses import Entries, Held, Offset, SaveAs, hold_and_show
from gridseer.console.downloads import download
from gridseer.console.forms import Form
from gridseer.console.rendering import page, page_router
from gridseer.presentation.labels import Label
from gridseer.presentation.worklist_table import worklist_table
from gridseer.tables.write import write_table
from gridseer.workflows.dispatch.worklists import FileWorklistOptions, worklist_of_file

LABELS = {"as_of": Label("Morning of the list", "By default, the one after the file's last whole day.")}

router = page_router()
router.add_api_route("/worklist", hold_and_show, methods=["POST"])


@router.get("/worklist")
@heavy
def list_visits(request: Request, entries: Entries, held: Held, save_as: SaveAs = None, offset: Offset = 0) -> Response:
    form = Form(entries, FileWorklistOptions, held=held, labels=LABELS)
    if form.text("file"):
        with form.keeping_refusal(), ExitStack() as files:
            roster = files.enter_context(form.file("roster").open()) if form.text("roster") else None
            work = worklist_of_file(files.enter_context(form.file().open()), form.options(FileWorklistOptions), roster)
            if save_as:
                content = write_table(worklist_table(work), save_as, work["findings"])
                return download(content, save_as, f"{work['as_of']}-work-list")
            form.findings = work["findings"]
            return page(request, "rate/worklist.html", form, work=work, offset=offset)
    return page(request, "rate/worklist.html", form, work=None)
