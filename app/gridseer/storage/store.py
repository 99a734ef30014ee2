"""One installation's database and files."""

from dataclasses import dataclass

from gridseer.db.database import Database
from gridseer.settings import Settings
from gridseer.storage.files import Files


@dataclass(frozen=True)
class Store:
    settings: Settings
    db: Database
    files: Files


def open_store(settings: Settings) -> Store:
    folder = settings.data_dir.resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    url = settings.database_url.get_secret_value() if settings.database_url else f"sqlite:///{folder}/gridseer.sqlite"
    return Store(settings, Database(url), Files(settings.files_url or str(folder)))
