"""The forms of names and ids. They become paths, so nothing else gets through."""

from typing import Annotated

from pydantic import Field

PRODUCTION = "production"

_NAME = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$"
_ALIAS = r"^[A-Za-z][A-Za-z0-9._-]{0,63}$"
PATTERN_RULES = {
    _NAME: "use up to 64 Latin letters, digits, dots, dashes and underscores, starting with a letter or digit",
    _ALIAS: "an alias has up to 64 Latin letters, digits, dots, dashes and underscores, and starts with a letter",
}

Name = Annotated[str, Field(pattern=_NAME)]
Alias = Annotated[str, Field(pattern=_ALIAS)]
VersionNumber = Annotated[int, Field(ge=1, lt=2**31)]
