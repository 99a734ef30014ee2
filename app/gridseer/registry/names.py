"""The forms of names and ids. They become paths, so nothing else gets through."""

from typing import Annotated

from pydantic import Field

PRODUCTION = "production"

Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$")]
Alias = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9._-]{0,63}$")]
VersionNumber = Annotated[int, Field(ge=1, lt=2**31)]
