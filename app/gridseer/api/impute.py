"""Gap fill for readings sent as JSON."""

from fastapi import APIRouter

router = APIRouter(tags=["Gap fill"])
