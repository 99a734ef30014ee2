"""Gap fill for an uploaded meter export."""

import json
from collections.abc import Sequence
from typing import Annotated, Any

from fastapi import File, Request, Response, UploadFile
from pydantic import Field, model_validator

from gridseer.api.routing import json_answer, make_router
from gridseer.findings import Finding
from gridseer.tables.write import MEDIA_TYPES, FileFormat, format_for
from gridseer.training import Options
from gridseer.workflows.filling.facts_file import read_facts
from gridseer.workflows.filling.files import FileFillOptions, fill_summary, filled_bytes
from gridseer.workflows.filling.summary import FillSummary

FINDINGS_HEADER = "Gridseer-Findings"
_MAX_HEADER_BYTES = 3_000  # proxies refuse answers whose headers pass 4 kB

router = make_router("Gap fill")


class FormFields(Options):
    """Form fields. Browsers and Swagger UI send those left alone as empty text, which counts as absent."""

    @model_validator(mode="before")
    @classmethod
    def _without_empty_fields(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        lists = {name: [item for item in value if item != ""] for name, value in fields.items() if type(value) is list}
        return {name: value for name, value in (fields | lists).items() if value not in ("", [])}


class MeterUpload(FileFillOptions, FormFields):
    """A meter export. `file` and `kind` are enough unless a refusal names another field."""

    file: UploadFile = Field(
        description="CSV, TSV, xlsx, xls, Parquet, NEM12, NEM13, Green Button XML, MSCONS, CMEP, EIEP3 or EIEP13A; "
        "packed with gzip or zip, or not."
    )
    facts: UploadFile | None = Field(
        default=None,
        description="A table of what you know about the meters, with the columns `meter_id`, `fact`, `start`, `end`, "
        "`value` and `opening`.",
    )

    def options(self) -> FileFillOptions:
        """The fields without the files, fit to be stored with a job."""
        options = FileFillOptions(**self.model_dump(exclude={"file", "facts"}))
        return options.with_facts(read_facts(self.facts.file)) if self.facts and self.facts.size else options


FILE_ANSWER: dict[str, Any] = {
    "description": "The table as CSV, or as a workbook if `Accept` asks for one.",
    "content": {media: {"schema": {"type": "string", "format": "binary"}} for media in MEDIA_TYPES.values()},
    "headers": {
        FINDINGS_HEADER: {
            "description": "A JSON list of as many findings as fit in 3 kB, starting with how the file was read.",
            "schema": {"type": "string"},
        }
    },
}


def file_answer(content: bytes, file_format: FileFormat, name: str, findings: Sequence[Finding]) -> Response:
    """A file to download under a name of ours, with findings in a header."""
    headers = {
        "Content-Disposition": f'attachment; filename="{name}.{file_format}"',
        FINDINGS_HEADER: _as_header(findings),
    }
    return Response(content, media_type=MEDIA_TYPES[file_format], headers=headers)


@router.post("/v1/impute/file", response_class=Response, responses={200: FILE_ANSWER})
def impute_file(upload: Annotated[MeterUpload, File()], request: Request) -> Response:
    """Fill the gaps in a meter export, and return a row for each step of each meter and channel."""
    file_format = "csv" if upload.format == "nem12" else format_for(request.headers.get("accept"))
    content, findings = filled_bytes(upload.file.file, upload.options(), file_format)
    return file_answer(content, file_format, "filled", findings)


@router.post("/v1/impute/file/summary", response_model=FillSummary)
def summarise_impute_file(upload: Annotated[MeterUpload, File()]) -> Response:
    """Fill a meter export, and return each meter's total, worst first, and the findings instead of the table."""
    return json_answer(fill_summary(upload.file.file, upload.options()))


def _as_header(findings: Sequence[Finding]) -> str:
    """JSON's escapes leave nothing but printable ASCII, whatever a user's text holds."""
    items: list[str] = []
    room = _MAX_HEADER_BYTES
    for finding in findings:
        item = json.dumps(finding).replace("\x7f", "\\u007f")
        if len(item) < room:
            items.append(item)
            room -= len(item) + 1
    if len(items) < len(findings):
        message = f"{len(findings) - len(items)} more findings don't fit here. A workbook lists them on a sheet."
        items.append(json.dumps(Finding(code="more_findings", message=message)))
    return f"[{','.join(items)}]"
