"""Lists that come a page at a time."""

from typing import Any, Generic, TypeVar

from pydantic import Field
from sqlalchemy import Select, func, select
from typing_extensions import TypedDict

from gridseer.db.database import Database
from gridseer.training import Options

Item = TypeVar("Item")


class Paging(Options):
    limit: int = Field(default=100, ge=1, le=1000, description="The most items to return.")
    offset: int = Field(default=0, ge=0, lt=2**31, description="How many items to skip.")


FIRST_PAGE = Paging()


class Page(TypedDict, Generic[Item]):
    """Part of a list. Send `next_offset` as `offset` for the next part; it is null on the last."""

    items: list[Item]
    total: int
    next_offset: int | None


def read_page(db: Database, query: Select[*tuple[Any, ...]], paging: Paging, convert: Any = dict) -> Page[Any]:
    rows = db.all(query.limit(paging.limit).offset(paging.offset))
    total = db.all(select(func.count().label("total")).select_from(query.order_by(None).subquery()))[0]["total"]
    return page_of([convert(row) for row in rows], paging, total)


def page_of(items: list[Item], paging: Paging, total: int) -> Page[Item]:
    end = paging.offset + len(items)
    return Page(items=items, total=total, next_offset=end if end < total else None)
