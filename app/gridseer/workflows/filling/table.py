"""Filled series as the result table."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

from gridseer.arrays import IntArray
from gridseer.gaps.result import FINDING_NAMES, METHOD_NAMES, STATUS_NAMES, FilledSeries, Status
from gridseer.readings import Kind

_ROWS_AT_ONCE = 200_000
_NO_OFFSET = 2**18 - 1


def column_names(kind: Kind) -> list[str]:
    names = ["meter_id", "channel", "timestamp", "value", "unit", "status", "method", "lower", "upper", "finding"]
    return [*names, "consumption", "original"] if kind == "register" else [*names, "original"]


def result_table(series: Sequence[FilledSeries], kind: Kind) -> pd.DataFrame:
    """A row for each step. A series with no steps has one row, with no time and the reason in `finding`."""
    lengths = [max(len(one.values), 1) for one in series]

    def joined(name: str, absent: float) -> np.ndarray:
        arrays = (getattr(one, name) for one in series)
        return np.concatenate(
            [np.full(n, absent) if a is None or not len(a) else a for a, n in zip(arrays, lengths, strict=True)]
        )

    def repeated(name: str) -> pd.Categorical:
        codes, distinct = pd.factorize(np.array([getattr(one, name) for one in series], dtype=object))
        return pd.Categorical.from_codes(np.repeat(codes, lengths), pd.Index(distinct))

    reasons = [one.findings[-1]["code"] for one in series if not len(one.values) and one.findings]
    finding_names = list(dict.fromkeys([*FINDING_NAMES, *reasons]))
    finding = joined("finding", 0).astype(np.int64)
    for one, end in zip(series, np.cumsum(lengths), strict=True):
        if not len(one.values) and one.findings:
            finding[end - 1] = finding_names.index(one.findings[-1]["code"])
    seconds = np.concatenate([one.timestamps if len(one.values) else np.array(["NaT"], "M8[s]") for one in series])
    values, sent = joined("values", np.nan), joined("original", np.nan)
    status = joined("status", Status.MISSING)
    columns = {
        **{name: repeated(name) for name in ("meter_id", "channel", "unit")},
        **{name: joined(name, np.nan) for name in ("lower", "upper", "consumption")},
        "timestamp": _iso_stamps(seconds, joined("utc_offset_seconds", _NO_OFFSET)),
        "value": values,
        "original": np.where((status == Status.ESTIMATED) | (values != sent), sent, np.nan),
        "status": pd.Categorical.from_codes(status, pd.Index(STATUS_NAMES)),
        "method": pd.Categorical.from_codes(joined("method", 0), pd.Index(METHOD_NAMES)),
        "finding": pd.Categorical.from_codes(finding, pd.Index(finding_names)),
    }
    return pd.DataFrame({name: columns[name] for name in column_names(kind)})


def result_tables(series: Iterable[FilledSeries], kind: Kind) -> Iterator[pd.DataFrame]:
    """The result table in pieces of bounded size."""
    batch: list[FilledSeries] = []
    rows = 0
    for one in series:
        batch.append(one)
        rows += len(one.values) + 1
        if rows >= _ROWS_AT_ONCE:
            yield result_table(batch, kind)
            batch, rows = [], 0
    if batch:
        yield result_table(batch, kind)


def _iso_stamps(times: np.ndarray, offsets: IntArray) -> pd.Categorical:
    """Meters share their stamps, so each distinct one is written once."""
    known = ~np.isnat(times)
    codes = np.full(len(times), -1)
    codes[known], keys = pd.factorize(times[known].astype(np.int64) * 2**19 + offsets[known] + 2**18)
    seconds, shifted = np.divmod(keys, 2**19)
    suffixes = {offset: _offset_text(offset - 2**18) for offset in np.unique(shifted).tolist()}
    walls = np.datetime_as_string(seconds.astype("datetime64[s]")).tolist()
    texts = [wall + suffixes[offset] for wall, offset in zip(walls, shifted.tolist(), strict=True)]
    return pd.Categorical.from_codes(codes, pd.Index(texts, dtype=object))


def _offset_text(seconds: int) -> str:
    if seconds == _NO_OFFSET:
        return ""
    minutes, rest = divmod(abs(seconds), 60)
    return f"{'-' if seconds < 0 else '+'}{minutes // 60:02}:{minutes % 60:02}" + (f":{rest:02}" if rest else "")
