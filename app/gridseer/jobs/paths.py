"""Where a job keeps its files."""

JOBS_FOLDER = "jobs"


def job_folder(job_id: str) -> str:
    return f"{JOBS_FOLDER}/{job_id}"


def work_folder(job_id: str) -> str:
    """Return the folder of what a job needs only while it is open."""
    return f"{job_folder(job_id)}/work"


def input_path(job_id: str) -> str:
    return f"{work_folder(job_id)}/input"


def result_path(job_id: str) -> str:
    return f"{job_folder(job_id)}/result.csv"


def artifact_folder(model: str, job_id: str) -> str:
    return f"artifacts/{model}/{job_id}"
