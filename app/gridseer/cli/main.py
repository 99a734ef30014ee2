"""The command's entry point, and its exit codes."""

import sys

import typer
from pydantic import ValidationError

from gridseer.cli import operate
from gridseer.errors import GridseerError, Unavailable

REFUSED, UNAVAILABLE = 1, 3  # 2 is a mistake in the command line itself

app = typer.Typer(
    help="Online-rate forecasts, project cost estimates and meter gap filling.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(operate.app)


def main() -> None:
    try:
        app()
    except GridseerError as error:
        typer.echo(f"Error: {error.detail}", err=True)
        sys.exit(UNAVAILABLE if isinstance(error, Unavailable) else REFUSED)
    except ValidationError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(REFUSED)
