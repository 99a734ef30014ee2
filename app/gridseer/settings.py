"""What an operator can set, each through a GRIDSEER_ environment variable."""

from pathlib import Path
from typing import Literal

from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

MEGABYTE = 2**20


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="GRIDSEER_", env_ignore_empty=True, hide_input_in_errors=True)

    data_dir: Path = Path("models")
    database_url: SecretStr | None = None
    files_url: str | None = None
    api_key: SecretStr | None = None
    webhook_hosts: str = ""
    webhook_retry_seconds: float = Field(default=5, gt=0)
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"
    max_body_bytes: int = Field(default=64 * MEGABYTE, gt=0)
    max_fleet_upload_bytes: int = Field(default=4096 * MEGABYTE, gt=0)
    request_processes: int = Field(default=2, gt=0)
    max_waiting_requests: int = Field(default=32, ge=0)
    max_request_memory_bytes: int = Field(default=900 * MEGABYTE, gt=0)
    upload_stall_seconds: float = Field(default=30, gt=0)
    path_prefix: str = Field(default="", pattern=r"^(/[A-Za-z0-9_~-][A-Za-z0-9._~-]*)*$")
    max_queued_jobs: int = Field(default=100, gt=0)
    max_step_seconds: float = Field(default=3600, gt=0)
    jobs_per_worker: int = Field(default=1, gt=0)
    parts_per_worker: int = Field(default=2, gt=0)
    worker_timeout_seconds: float = Field(default=30, ge=3)
