"""Commands for operators, which work on the store itself. Each imports late, to keep the others quick."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console
from rich.table import Table

from gridseer.settings import Settings

if TYPE_CHECKING:
    from gridseer.storage.store import Store

app = typer.Typer()
keys = typer.Typer(help="Make, list and revoke API keys.", no_args_is_help=True)
app.add_typer(keys, name="keys", rich_help_panel="Operate")


def _store() -> "Store":
    from gridseer.db.migrate import migrate
    from gridseer.storage.store import open_store

    store = open_store(Settings())
    migrate(store.db)
    return store


@app.command(rich_help_panel="Operate")
def serve(
    host: Annotated[str, typer.Option(help="Any address but loopback needs an API key.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="HTTP processes.")] = 1,
    worker: Annotated[bool, typer.Option(help="Run jobs too, or leave them to `gridseer worker`.")] = True,
    demo: Annotated[bool, typer.Option("--demo", help="Add datasets and models made from generated data.")] = False,
    make_key: Annotated[
        bool, typer.Option("--make-key", help="Where a key is needed and none exists, make one in the data folder.")
    ] = False,
) -> None:
    """Serve the API and the console, and run jobs."""
    from gridseer import server

    server.serve(host, port, workers, run_jobs=worker, demo=demo, make_key=make_key)


@app.command(rich_help_panel="Operate")
def worker() -> None:
    """Run jobs for servers that share this database and these files."""
    from gridseer.worker import run_worker

    run_worker(_store().settings)


@app.command(rich_help_panel="Operate")
def backup(file: Annotated[Path, typer.Argument(help="The zip file to write.", dir_okay=False)]) -> None:
    """Copy all datasets, models, keys and jobs into one file. The service may be running."""
    from gridseer.storage.backup import back_up

    back_up(_store(), file)


@app.command(rich_help_panel="Operate")
def restore(file: Annotated[Path, typer.Argument(help="A backup.", exists=True, dir_okay=False)]) -> None:
    """Fill an empty store from a backup."""
    from gridseer.storage import backup

    backup.restore(_store(), file)


@keys.command("create")
def create_key(
    name: Annotated[str, typer.Argument(help="Who will hold it; promotions are recorded under this name.")],
    scope: Annotated[
        list[str] | None,
        typer.Option(help="predict (the default), train, deliver, read, decide or admin. Repeat it for several."),
    ] = None,
) -> None:
    """Print a new key, once. From then on every caller needs a key."""
    from gridseer.access import keys

    known = [one.value for one in keys.Scope]
    if unknown := set(scope or ()) - set(known):
        raise typer.BadParameter(f"{min(unknown)!r} is not one of {', '.join(known)}.", param_hint="--scope")
    typer.echo(keys.create_key(_store().db, name, *map(keys.Scope, scope or ["predict"])))


@keys.command("list")
def list_keys() -> None:
    """List the keys, without their secrets."""
    from gridseer.access import keys

    table = Table("name", "scope", "created", "revoked", box=None)
    for key in keys.list_keys(_store().db):
        days = (f"{key[moment]:%Y-%m-%d}" if key[moment] else "" for moment in ("created_at", "revoked_at"))
        table.add_row(key["name"], key["scope"], *days)
    Console().print(table)


@keys.command("revoke")
def revoke_key(name: str) -> None:
    """Revoke a key. Every server refuses it within a second."""
    from gridseer.access import keys

    keys.revoke_key(_store().db, name)
