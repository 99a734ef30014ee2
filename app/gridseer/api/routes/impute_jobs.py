"""Gap fill for a whole fleet, as a job."""

from typing import Annotated

from fastapi import File, Response
from fastapi.responses import StreamingResponse

from gridseer.api.routes.impute_file import MeterUpload
from gridseer.api.routes.jobs import accepted
from gridseer.api.routing import AnyCaller, ServicesDep, SubmissionDep, in_path, make_router
from gridseer.jobs.records import Job
from gridseer.registry.names import Name
from gridseer.workflows.filling.jobs import open_result, submit_fleet

CSV = {"text/csv": {"schema": {"type": "string", "format": "binary"}}}

router = make_router("Gap fill")


@router.post("/v1/impute/jobs", status_code=202)
def start_impute_job(
    upload: Annotated[MeterUpload, File()], submission: SubmissionDep, services: ServicesDep, response: Response
) -> Job:
    """Start filling a fleet's export, spread over all workers. The job's result says where to download it."""
    return accepted(submit_fleet(services, upload.file.file, upload.options(), submission), response)


@router.get("/v1/jobs/{id}/result", response_class=StreamingResponse, responses={200: {"content": CSV}})
def download_impute_result(
    id: Annotated[Name, in_path("The gap-fill job's id.", "demo-fill")], caller: AnyCaller, services: ServicesDep
) -> Response:
    """Download the table that a gap-fill job made."""
    headers = {"Content-Disposition": 'attachment; filename="filled.csv"'}
    return StreamingResponse(open_result(services.store, id, caller), headers=headers, media_type="text/csv")
