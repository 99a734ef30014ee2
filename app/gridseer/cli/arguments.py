"""The options that several commands share, and how options become a request's fields."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import BaseModel, ValidationError

from gridseer.cli.terminal import show_table
from gridseer.errors import GridseerError
from gridseer.presentation.fields import fields_of, typed_in
from gridseer.presentation.refusals import invalid_fields

DEFAULT_URL = "http://127.0.0.1:8000"
TABLE_ENDINGS = (".csv", ".xlsx")


class Exit(IntEnum):
    """2 is a mistake in the command line itself, and 130 is Ctrl-C."""

    REFUSED = 1
    UNAVAILABLE = 3
    CHECK_FAILED = 4
    KEY_REFUSED = 5


def input_file(description: str) -> Any:
    return typer.Argument(help=description, exists=True, dir_okay=False)


def check_option(what: str) -> Any:
    return typer.Option("--check", help=f"Exit with {Exit.CHECK_FAILED} if {what}.")


Url = Annotated[
    str, typer.Option(envvar="GRIDSEER_URL", help="The server. Its key, if it needs one, goes in GRIDSEER_API_KEY.")
]
ModelName = Annotated[str, typer.Argument(help="The model's name.")]
Version = Annotated[str, typer.Option(help="A version's number, or an alias.")]
Level = Annotated[float | None, typer.Option(help="The share of outcomes that the bounds hold.", show_default="0.8")]
Sheet = Annotated[str | None, typer.Option(help="The workbook's sheet to read.")]
Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", dir_okay=False, help="A .csv or .xlsx file to write.", show_default="stdout"),
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="FIELD=VALUE", help="Set any other field; repeat for more. `--set help` lists them."),
]


def check_output(output: Path | None, source: Path | None, endings: tuple[str, ...] = TABLE_ENDINGS) -> None:
    """Refuse before the work is done, not after."""
    if output is None:
        return
    if source and output.exists() and output.samefile(source):
        raise typer.BadParameter("The output would overwrite the input. Give it another name.")
    if output.suffix.lower() not in endings:
        raise typer.BadParameter(f"The name of the file to write must end in {' or '.join(endings)}.")
    if not output.parent.is_dir():
        raise typer.BadParameter("The folder to write in doesn't exist.")


@contextmanager
def request_fields(context: typer.Context, *models: type[BaseModel]) -> Iterator[dict[str, Any]]:
    """Give the models' fields from the options of the same name and `--set`, and add to a refusal how to set them."""
    fields = fields_of(*models)
    flags = {str(option.name): option.opts[0] for option in context.command.params if option.name in fields}
    pairs = [
        (name, str(item))
        for name in flags
        if (value := context.params[name]) is not None and value is not False
        for item in (value if isinstance(value, list | tuple) else [value])
    ]
    try:
        try:
            yield typed_in(fields, pairs + [_setting(text, models) for text in context.params["settings"] or ()])
        except ValidationError as error:
            raise invalid_fields(error.errors()) from error
    except GridseerError as error:
        named = [name for name in error.fields if name in fields]
        if ways := [f"{flags[name]} VALUE" if name in flags else f"--set {name}=VALUE" for name in named]:
            error.add_note(f"On the command line: {', '.join(ways)}")
        raise


def _setting(text: str, models: tuple[type[BaseModel], ...]) -> tuple[str, str]:
    fields = fields_of(*models)
    if text == "help":
        rows = [(name, f"{field.description} {' | '.join(field.choices)}") for name, field in fields.items()]
        show_table(["field", "meaning"], rows)
        raise typer.Exit
    name, equals, value = text.partition("=")
    if not equals or name not in fields:
        raise typer.BadParameter(f"Write FIELD=VALUE with one of: {', '.join(fields)}.", param_hint="--set")
    return name, value
