"""Read the columns of marks. A mark that isn't understood makes its reading suspect, unless it is the usual one."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gridseer.arrays import BoolArray
from gridseer.columns.cells import is_missing, shown
from gridseer.errors import InvalidInput
from gridseer.findings import Finding
from gridseer.tables.header import text_of
from gridseer.tables.meters.decode.marks import Meaning, callers_mark, mark_of, says_final, says_power_cut
from gridseer.tables.meters.detect.layout import MeterLayout
from gridseer.tables.meters.detect.sample import Column
from gridseer.tables.meters.options import MeterFileOptions
from gridseer.tables.meters.scan.stamps import distinct_rows

_MAX_UNKNOWN = 200  # in each batch; a column of free remarks can hold any number
_MOST_LISTED = 8


@dataclass
class Marks:
    """Each array has a row for each row, and a column for each reading."""

    meanings: NDArray[np.uint8]  # of Meaning
    final: BoolArray
    power_cut: BoolArray


class StatusReader:
    def __init__(self, layout: MeterLayout, options: MeterFileOptions) -> None:
        self._layout, self._options = layout, options
        self._usual: dict[Column, set[str]] = {}  # told from the first batch
        self._beside_blanks: dict[str, object] = {}  # unknown marks, and the row where each first stands
        self._beside_energy: dict[str, None] = {}
        self._doubted: dict[str, None] = {}

    def read(self, rows: pd.DataFrame, blank: BoolArray, has_energy: BoolArray) -> Marks:
        marks = Marks(np.zeros(blank.shape, np.uint8), np.zeros(blank.shape, bool), np.zeros(blank.shape, bool))
        layout = self._layout
        marked = [layout.beside(column, layout.statuses) for column in layout.values] if layout.statuses else []
        for status in layout.statuses:
            at = [at for at, own in enumerate(marked) if status in own]
            codes, cells = pd.factorize(rows[status.at].to_numpy())
            texts = list(map(text_of, cells))
            meanings = np.array([mark_of(text, self._options, status.name) for text in texts], np.uint8)
            if status not in self._usual:
                self._usual[status] = self._usual_marks(rows, codes, texts, meanings)
            unknown = meanings == Meaning.UNKNOWN
            readings = [place for place in at if layout.values[place] not in layout.dials]
            self._note(rows, codes, texts, unknown, blank[:, readings], has_energy[:, readings])
            doubted = unknown & np.array([text not in self._usual[status] for text in texts])
            self._doubted |= dict.fromkeys(texts[code] for code in np.flatnonzero(doubted)[:_MAX_UNKNOWN])
            meanings[doubted] = Meaning.SUSPECT
            marks.meanings[:, at] = np.maximum(marks.meanings[:, at], meanings[codes, None])
            marks.final[:, at] |= np.array(list(map(says_final, texts)))[codes, None]
            marks.power_cut[:, at] |= np.array(list(map(says_power_cut, texts)))[codes, None]
        return marks

    def findings(self) -> list[Finding]:
        for text, row in self._beside_blanks.items():
            if text not in self._beside_energy:
                raise InvalidInput(
                    f"Row {row} has a blank reading with the mark {shown(text)}. Put that mark in `zero_marks` if it "
                    "means no consumption, or in `missing_marks` if the reading is to be filled.",
                    "unknown_status",
                    fields=["zero_marks", "missing_marks"],
                )
        findings = []
        if usual := sorted(set().union(*self._usual.values()) - {"0"}):
            message = (
                f"The usual mark is not understood, and its readings were taken as measured: {_listed(usual)}. "
                "List it in `estimated_marks` or `suspect_marks` if they aren't."
            )
            findings.append(
                Finding(code="unknown_status", message=message, fields=["estimated_marks", "suspect_marks"])
            )
        if self._doubted:
            message = (
                f"These marks are not understood, so their readings are suspect: {_listed(list(self._doubted))}. "
                "List each in `measured_marks`, `estimated_marks` or `suspect_marks`."
            )
            fields = ["measured_marks", "estimated_marks", "suspect_marks"]
            findings.append(Finding(code="unknown_status", message=message, fields=fields))
        return findings

    def _usual_marks(self, rows: pd.DataFrame, codes: np.ndarray, texts: list[str], meanings: np.ndarray) -> set[str]:
        """For each channel, an unknown mark that most readings have, where no other mark says "measured"."""
        is_own_word = [not is_missing(text) and callers_mark(text, self._options) is None for text in texts]
        says_measured = (meanings == Meaning.PLAIN) & is_own_word
        counts = pd.DataFrame({"channel": distinct_rows(rows, self._layout.channels)[0], "mark": codes}).value_counts()
        usual = set()
        for _, own in counts.groupby("channel", sort=False):
            marks = own.index.get_level_values("mark")
            if meanings[marks[0]] == Meaning.UNKNOWN and not says_measured[marks].any() and 2 * own.iloc[0] > own.sum():
                usual.add(texts[marks[0]])
        return usual

    def _note(
        self,
        rows: pd.DataFrame,
        codes: np.ndarray,
        texts: list[str],
        unknown: BoolArray,
        blank: BoolArray,
        has_energy: BoolArray,
    ) -> None:
        """A mark that also stands beside energy can't mean "no consumption", so its blanks are plain gaps."""
        at = np.flatnonzero(unknown[codes] & blank.any(axis=1))
        for first in at[np.unique(codes[at], return_index=True)[1]][:_MAX_UNKNOWN].tolist():
            self._beside_blanks.setdefault(texts[codes[first]], rows.index[first])
        for code in np.unique(codes[unknown[codes] & has_energy.any(axis=1)])[:_MAX_UNKNOWN].tolist():
            self._beside_energy[texts[code]] = None


def _listed(marks: list[str]) -> str:
    return ", ".join(map(shown, marks[:_MOST_LISTED]))
