"""Online-rate forecasts, project cost estimates and meter gap filling for power utilities."""

from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gridseer.registry.artifacts import Model

__all__ = ["__version__", "load"]
__version__ = version("gridseer")


def load(path: str | Path, sha256: str | None = None) -> "Model":
    """Open a downloaded artifact, to predict without a server.

    A joblib file can run code as it opens: load only files that you trust, or pass the checksum from the
    version's record.
    """
    # Imported late, so that importing one light module doesn't bring in every model.
    from gridseer.registry.artifacts import load_artifact

    return load_artifact(Path(path), sha256)
