"""The command's entry point, where errors become messages and exit codes."""

import sys
from typing import NoReturn

import typer
from pydantic import ValidationError

from gridseer.cli import fill, fleet, forecast, models, operate, predict, train, worklist
from gridseer.cli.arguments import Exit
from gridseer.cli.terminal import say
from gridseer.errors import GridseerError, Unauthorized, Unavailable

app = typer.Typer(
    help="Online-rate forecasts, project cost estimates and meter gap filling.",
    epilog="Exit codes: 0 done, 1 input refused, 2 wrong command line, 3 server or disk unavailable, "
    "4 --check failed, 5 key refused, 130 interrupted.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (train.train, predict.predict, predict.assess, forecast.forecast, worklist.worklist, fill.fill):
    app.command(rich_help_panel="Work")(command)
app.add_typer(fleet.app, name="fleet", rich_help_panel="Work")
app.add_typer(models.app, name="models", rich_help_panel="Work")
app.add_typer(operate.app)


def _fail(code: Exit, message: str, *hints: str) -> NoReturn:
    say(f"Error: {message}", "red")
    for hint in hints:
        say(hint)
    sys.exit(code)


def main() -> None:
    try:
        app()
    except GridseerError as error:
        codes = {Unavailable: Exit.UNAVAILABLE, Unauthorized: Exit.KEY_REFUSED}
        _fail(codes.get(type(error), Exit.REFUSED), error.detail, *getattr(error, "__notes__", ()))
    except ValidationError as error:  # of the GRIDSEER_ settings
        _fail(Exit.REFUSED, *str(error).splitlines())
    except OSError as error:
        _fail(Exit.UNAVAILABLE, f"A file can't be read or written: {error}")
