"""A form made from options models, which comes back as it was filled in and asks for what a refusal names."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar
from zoneinfo import available_timezones

from pydantic import BaseModel, ValidationError
from starlette.datastructures import FormData, UploadFile

from gridseer.errors import Conflict, GridseerError, InvalidInput, TooLarge, TooMany
from gridseer.findings import Finding
from gridseer.presentation.fields import Field, fields_of, only, typed_in
from gridseer.presentation.labels import Label, choice_name, in_plain_words, label_of
from gridseer.presentation.refusals import invalid_entries
from gridseer.storage.held import HeldFile, HeldFiles
from gridseer.tables.meters.options import MeterFileOptions

Model = TypeVar("Model", bound=BaseModel)


@cache
def _time_zones() -> tuple[str, ...]:
    return tuple(sorted(available_timezones()))


class Form:
    """`held` is for a form with files, and `labels` for fields that mean something else here than elsewhere."""

    def __init__(
        self,
        entries: FormData,
        *models: type[BaseModel],
        without: Iterable[str] = (),
        held: HeldFiles | None = None,
        labels: Mapping[str, Label] | None = None,
    ) -> None:
        self._entries, self._held, self._labels = entries, held, labels or {}
        self._choice_names: dict[str, Mapping[str, str]] = {}
        self.fields = {
            name: field for name, field in fields_of(*models).items() if name not in without and not field.is_nested
        }
        self.offer({"timezone": _time_zones()})
        self.refusal: GridseerError | None = None
        self.findings: Sequence[Finding] = ()

    def has(self, name: str) -> bool:
        return name in self._entries

    def texts(self, name: str) -> list[str]:
        return [text for text in self._entries.getlist(name) if isinstance(text, str)]

    def text(self, name: str) -> str:
        return "\n".join(filter(None, self.texts(name)))

    def pairs(self) -> list[tuple[str, str]]:
        return [(name, text) for name in self.fields for text in self.texts(name) if text]

    def options(self, model: type[Model], /, **given: Any) -> Model:
        return model(**only(model, typed_in(self.fields, self.pairs())) | given)

    def upload(self, name: str = "file") -> UploadFile:
        """Return the file sent with this very request, for a form that stores it and so needn't hold it."""
        file = self._entries.get(name)
        if isinstance(file, UploadFile) and file.filename:
            return file
        raise InvalidInput("Choose a file first.", "no_file")

    def file(self, name: str = "file") -> HeldFile:
        if not (self._held and self.text(name)):
            raise InvalidInput("Choose a file first.", "no_file")
        return self._held.get(self.text(name))

    def file_name(self, name: str = "file") -> str:
        with suppress(InvalidInput):
            return self.file(name).name
        return ""

    def label(self, field: Field) -> Label:
        title, help_text = self._labels.get(field.name) or label_of(field.name)
        return Label(title, field.description if help_text is None else help_text)

    def prose(self, message: str) -> str:
        return in_plain_words(message, self._labels)

    def choice_name(self, field: Field, choice: str) -> str:
        names = self._choice_names.get(field.name)
        return choice_name(choice) if names is None else names.get(choice, choice)

    def offer(self, choices: Mapping[str, Iterable[str]]) -> None:
        """Let these fields be picked from a list instead of typed. A mapping also gives each choice its name."""
        for name in self.fields.keys() & choices.keys():
            self.fields[name] = replace(self.fields[name], choices=tuple(choices[name]))
            offered = choices[name]
            self._choice_names[name] = offered if isinstance(offered, Mapping) else {}

    def suggest(self, texts: Mapping[str, str | list[str]]) -> None:
        """Fill in those of these fields that weren't sent."""
        lists = {name: [text] if isinstance(text, str) else text for name, text in texts.items() if not self.has(name)}
        absent = [(name, text) for name, items in lists.items() for text in items]
        self._entries = FormData([*self._entries.multi_items(), *absent])

    @contextmanager
    def keeping_refusal(self) -> Iterator[None]:
        """Keep a refusal that the user can mend, to show it on the form."""
        try:
            yield
        except ValidationError as error:
            self.refusal = invalid_entries(error.errors())
        except (InvalidInput, TooLarge, TooMany, Conflict) as error:
            self.refusal = error

    def refused(self) -> GridseerError:
        """Return the refusal that was kept, for a route that has no form to show it on."""
        return self.refusal or InvalidInput("The form could not be read. Go back, and send it again.")

    def asked(self) -> list[str]:
        return [name for name in self.refusal.fields if name in self.fields] if self.refusal else []

    def arranged(self, main: Sequence[str]) -> tuple[list[Field], dict[str, list[Field]]]:
        """Return the fields to show, and under titles those to fold away. One that is set or spoken of is shown."""
        suggested = [name for finding in self.findings for name in finding.get("fields", ())]
        names = dict.fromkeys([*main, *self.asked(), *suggested, *(name for name, _ in self.pairs())])
        shown = [self.fields[name] for name in names if name in self.fields]
        folded: dict[str, list[Field]] = {"More settings": [], "How to read the file": []}
        for name, field in self.fields.items():
            if name not in names:
                is_for_reading = name in MeterFileOptions.model_fields
                folded["How to read the file" if is_for_reading else "More settings"].append(field)
        return shown, folded
