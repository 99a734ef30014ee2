"""A work list as one table, for a spreadsheet."""

import pandas as pd

from gridseer.online_rate.worklist.answers import OfflineMeter, Worklist


def worklist_table(answer: Worklist) -> pd.DataFrame:
    """A row for each meter. The columns are always the same, so that a script can rely on them."""
    columns = ["rank", *(name for name in OfflineMeter.__annotations__ if name != "rank")]
    return pd.DataFrame(answer["meters"], columns=columns)
