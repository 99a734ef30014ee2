"""Fill a meter file. Nothing of it is stored: the browser sends it again for each view and download."""

from functools import cache
from zoneinfo import available_timezones

from fastapi import Request, Response
from starlette.datastructures import FormData

from gridseer.api.routes.impute_file import file_answer
from gridseer.console.forms import Entries, Form
from gridseer.console.rendering import page, page_router
from gridseer.tables.write import FileFormat
from gridseer.workflows.filling.files import FileFillOptions, fill_file

router = page_router()


@cache
def _zones() -> list[str]:
    return sorted(available_timezones())


def _form(entries: FormData) -> Form:
    form = Form(entries, FileFillOptions)
    form.offer({"timezone": _zones()})
    return form


@router.get("/fill")
def ask_for_readings(request: Request, entries: Entries) -> Response:
    return page(request, "gaps/fill.html", _form(entries), filled=None)


@router.post("/fill")
def fill(request: Request, entries: Entries, download: FileFormat | None = None) -> Response:
    from gridseer.console.fill_view import view_of

    form = _form(entries)
    if form.upload() and not form.text("kind"):  # a file dropped on the first page, which doesn't ask
        return page(request, "gaps/fill.html", form, filled=None)
    with form.keeping_refusal():
        filled = fill_file(form.required_upload().file, form.options(FileFillOptions))
        if download:
            return file_answer(filled.to_bytes(download), download, "filled", [])
        form.findings = filled.summary["findings"]
        return page(request, "gaps/fill.html", form, filled=filled, view=view_of(filled, form.text("series")))
    return page(request, "gaps/fill.html", form, filled=None)
