"""Write openapi/gridseer.json from the routes."""

import json
from pathlib import Path

from gridseer.api.app import create_api

SPEC = Path(__file__).parent.parent / "openapi" / "gridseer.json"
SPEC.write_text(json.dumps(create_api().openapi(), indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
