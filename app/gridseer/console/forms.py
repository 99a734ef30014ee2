"""A form made from options models, which comes back as it was filled in and asks for what a refusal names."""

from collections.abc import AsyncIterator, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Request
from pydantic import BaseModel, ValidationError
from starlette.datastructures import FormData, UploadFile

from gridseer.errors import Conflict, GridseerError, InvalidInput, TooLarge, TooMany
from gridseer.findings import Finding
from gridseer.presentation.fields import Field, fields_of, only, typed_in
from gridseer.presentation.refusals import invalid_fields

MAX_ENTRIES = 7000  # three lists of the widest table's columns, and the rest

Model = TypeVar("Model", bound=BaseModel)


async def _entries(request: Request) -> AsyncIterator[FormData]:
    if request.method == "GET":
        yield FormData(request.query_params.multi_items())  # type: ignore[arg-type]
    else:
        async with request.form(max_fields=MAX_ENTRIES) as entries:
            yield entries


Entries = Annotated[FormData, Depends(_entries)]


class Form:
    def __init__(self, entries: FormData, *models: type[BaseModel], without: Iterable[str] = ()) -> None:
        self._entries = entries
        self.fields = {name: field for name, field in fields_of(*models).items() if name not in without}
        self.refusal: GridseerError | None = None
        self.findings: Sequence[Finding] = ()

    def texts(self, name: str) -> list[str]:
        return [text for text in self._entries.getlist(name) if isinstance(text, str)]

    def text(self, name: str) -> str:
        return "\n".join(self.texts(name))

    def pairs(self) -> list[tuple[str, str]]:
        return [(name, text) for name in self.fields for text in self.texts(name) if text]

    def options(self, model: type[Model], /, **given: Any) -> Model:
        return model(**only(model, typed_in(self.fields, self.pairs())) | given)

    def upload(self) -> UploadFile | None:
        file = self._entries.get("file")
        return file if isinstance(file, UploadFile) and file.filename else None

    def required_upload(self) -> UploadFile:
        if file := self.upload():
            return file
        raise InvalidInput("Choose a file first.", "no_file")

    def offer(self, choices: Mapping[str, Iterable[str]]) -> None:
        """Let these fields be picked from a list instead of typed."""
        for name in self.fields.keys() & choices.keys():
            self.fields[name] = replace(self.fields[name], choices=tuple(choices[name]))

    def suggest(self, texts: Mapping[str, str]) -> None:
        """Fill in those of these fields that weren't sent."""
        absent = [(name, text) for name, text in texts.items() if name not in self._entries]
        self._entries = FormData([*self._entries.multi_items(), *absent])

    @contextmanager
    def keeping_refusal(self) -> Iterator[None]:
        """Keep a refusal that the user can mend, to show it on the form."""
        try:
            yield
        except ValidationError as error:
            self.refusal = invalid_fields(error.errors())
        except (InvalidInput, TooLarge, TooMany, Conflict) as error:
            self.refusal = error

    def asked(self) -> list[str]:
        return [name for name in self.refusal.fields if name in self.fields] if self.refusal else []

    def spoken_of(self) -> list[str]:
        suggested = [name for finding in self.findings for name in finding.get("fields", ())]
        return self.asked() + [name for name in suggested if name in self.fields]

    def arranged(self, main: Sequence[str]) -> tuple[list[Field], list[Field]]:
        """Return the fields to show, and those to fold away. One that is set or spoken of is shown."""
        names = dict.fromkeys([*main, *self.spoken_of(), *(name for name, _ in self.pairs())])
        shown = [self.fields[name] for name in names if name in self.fields]
        return shown, [field for name, field in self.fields.items() if name not in names]
