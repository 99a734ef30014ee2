"""Every error that gridseer raises on purpose. The API maps them to HTTP in one place."""


class GridseerError(Exception):
    """`detail` names the field, row and remedy; `code` is stable, for programs to branch on."""

    code = "error"

    def __init__(self, detail: str, code: str | None = None) -> None:
        super().__init__(detail)
        self.detail = detail
        self.code = code or self.code


class InvalidInput(GridseerError):
    code = "invalid_input"


class TooLarge(GridseerError):
    """Input past a stated limit of size."""

    code = "too_large"


class TooMany(GridseerError):
    """Work past a stated limit of rate; the same request can succeed later."""

    code = "too_many"


class NotFound(GridseerError):
    code = "not_found"


class Conflict(GridseerError):
    """The request clashes with what is stored."""

    code = "conflict"


class Unauthorized(GridseerError):
    code = "unauthorized"


class Forbidden(GridseerError):
    code = "forbidden"


class Unavailable(GridseerError):
    """The service's own fault, such as a damaged file or a database that is down."""

    code = "unavailable"
