"""Join the categories that the caller says are one thing."""

import pandas as pd

from gridseer.columns.cells import shown, tidy
from gridseer.errors import InvalidInput


def join_spellings(frame: pd.DataFrame, spellings: dict[str, str]) -> tuple[pd.DataFrame, dict[str, str]]:
    """Return the table with each spelling replaced in every text column, and the pairs in lower case."""
    if not spellings:
        return frame, {}
    joined = {tidy(other).casefold(): tidy(level) for other, level in spellings.items()}
    for other, level in joined.items():
        if joined.get(level.casefold(), level).casefold() != level.casefold():
            detail = f"`spellings`: {shown(other)} becomes {shown(level)}, which is itself replaced. Name the last one."
            raise InvalidInput(detail, "bad_spelling", fields=["spellings"])
    texts = frame.select_dtypes(exclude=["number", "datetime"])
    respelt = {
        str(name): column.map(lambda text: joined.get(text.casefold(), text), na_action="ignore")
        for name, column in texts.items()
    }
    return frame.assign(**respelt), {other: level.casefold() for other, level in joined.items()}
