"""What the routes that ask a model have in common."""

from collections.abc import Mapping
from typing import Any

from fastapi import Request, Response, UploadFile
from pydantic import Field

from gridseer.api.metrics import note_answer
from gridseer.api.routes.impute_file import FormFields, file_answer
from gridseer.api.routing import json_answer
from gridseer.columns.options import ReadOptions
from gridseer.tables.write import format_for, write_table
from gridseer.workflows.serving.answer import ModelChoice, RowJob
from gridseer.workflows.serving.estimate_files import estimate_file


class TableUpload(ReadOptions, FormFields):
    """A table, and the fields that settle what it leaves open."""

    file: UploadFile = Field(description="CSV, TSV, xlsx, xls or Parquet, gzipped or not.")


class RowsUpload(TableUpload, ModelChoice):
    """A table for a model to answer."""


def model_answer(answer: Mapping[str, Any]) -> Response:
    note_answer(answer)
    return json_answer(answer)


def model_file_answer(job: RowJob, upload: RowsUpload, request: Request) -> Response:
    estimated = estimate_file(request.app.state.services, job, upload.file.file, upload, request.state.caller)
    note_answer(estimated.answer)
    file_format = format_for(request.headers.get("accept"))
    content = write_table(estimated.table, file_format, estimated.findings, estimated.sheets)
    return file_answer(content, file_format, job.listed_in, estimated.findings)
