"""`gridseer models`: look at a server's models, promote a version, and save its files."""

from pathlib import Path
from typing import Annotated

import typer

from gridseer.cli.arguments import DEFAULT_URL, ModelName, Url, Version, check_output
from gridseer.cli.output import save
from gridseer.cli.remote import Remote, model_path
from gridseer.cli.terminal import say, show_findings, show_table, stdout
from gridseer.presentation.figures import held_out_error

app = typer.Typer(help="List, compare and promote models, and save their reports.", no_args_is_help=True)


@app.command("list")
def list_models(url: Url = DEFAULT_URL) -> None:
    """List the models, and the version that each alias holds."""
    rows = [
        (
            model["name"],
            model["task"],
            len(model["versions"]),
            ", ".join(f"{a}={v}" for a, v in model["aliases"].items()),
        )
        for model in Remote(url).items("/v1/models")
    ]
    if rows:
        show_table(["model", "task", "versions", "aliases"], rows)
    else:
        say("There are no models yet. Make one with `gridseer train`.")


@app.command()
def show(
    model: ModelName,
    version: Annotated[
        str | None, typer.Option(help="Whose verdict to show.", show_default="production, or the latest")
    ] = None,
    url: Url = DEFAULT_URL,
) -> None:
    """Compare a model's versions, and give one's verdict."""
    remote = Remote(url)
    info = remote.json("GET", model_path(model))
    chosen = version or info["aliases"].get("production", info["versions"][-1])
    record = remote.json("GET", model_path(model, "versions", chosen))
    rows = [
        (
            brief["version"],
            ", ".join(alias for alias, number in info["aliases"].items() if number == brief["version"]),
            brief["created_at"][:10],
            held_out_error(info["task"], brief["summary"]),
            brief["summary"]["scale"],
        )
        for brief in remote.items(model_path(model, "versions"))
    ]
    show_table(["version", "aliases", "trained", "held-out error", "scale"], rows)
    stdout.print()
    say(f"Version {record['version']}", "bold", stdout)
    say(record["summary"]["verdict"], to=stdout)
    say(f"It reads: {', '.join(record['summary']['inputs'])}.", to=stdout)
    show_findings(record["summary"]["findings"])


@app.command()
def promote(
    model: ModelName,
    version: Annotated[int, typer.Argument(help="The version's number.")],
    alias: Annotated[str, typer.Option(help="The alias to point at it.")] = "production",
    url: Url = DEFAULT_URL,
) -> None:
    """Give callers this version, or roll back to it."""
    Remote(url).call("PUT", model_path(model, "aliases", alias), json={"version": version})
    say(f"{model}: {alias} is version {version}.", to=stdout)


@app.command()
def report(
    model: ModelName,
    output: Annotated[Path, typer.Option("--output", "-o", dir_okay=False, help="The .html file to write.")],
    version: Version = "production",
    url: Url = DEFAULT_URL,
) -> None:
    """Save a version's report, a page that needs no other file."""
    check_output(output, None, (".html", ".htm"))
    save(Remote(url).call("GET", model_path(model, "versions", version, "report")).content, output)


@app.command()
def artifact(
    model: ModelName,
    output: Annotated[Path, typer.Option("--output", "-o", dir_okay=False, help="The .joblib file to write.")],
    version: Version = "production",
    url: Url = DEFAULT_URL,
) -> None:
    """Save a version's model file, which `gridseer.load` predicts from."""
    check_output(output, None, (".joblib",))
    save(Remote(url).call("GET", model_path(model, "versions", version, "artifact")).content, output)
