"""Move costs between the money of different years."""

from dataclasses import dataclass

import numpy as np

from gridseer.arrays import FloatArray
from gridseer.errors import InvalidInput

MOST_YEARS_AT_A_RATE = 100


@dataclass(frozen=True)
class Prices:
    """An index, continued past its ends at `rate`. Costs are learned in the money of `base_year`."""

    base_year: int
    years: FloatArray  # rising
    log_index: FloatArray
    rate: float | None

    @property
    def adjusts(self) -> bool:
        """False where the costs came in one year's money, with no way to reach another's."""
        return self.rate is not None or len(self.years) > 1

    def log_levels(self, years: FloatArray, place: str) -> FloatArray:
        """Return the log of each year's prices over the base year's. `place` is for a refusal, and may hold {row}."""
        return self._log_index(years, place) - self._log_index(np.array([self.base_year]), "`price_year`")

    def _log_index(self, years: FloatArray, place: str) -> FloatArray:
        first, last = self.years[0], self.years[-1]
        beyond = years - np.clip(years, first, last)
        if (unpriced := np.abs(beyond) > (0 if self.rate is None else MOST_YEARS_AT_A_RATE)).any():
            row = unpriced.argmax()
            known = f"{first:g}" if first == last else f"{first:g} to {last:g}"
            remedy = (
                "Use one of those years, or train with a `price_index` that covers it or with an `escalation_rate`."
                if self.rate is None
                else f"A rate carries them {MOST_YEARS_AT_A_RATE} years at most. Correct the year."
            )
            where = place.replace("{row}", str(row + 1))
            detail = f"{where}: there are no prices for {years[row]:g}, only for {known}. {remedy}"
            raise InvalidInput(detail, "unknown_price_year", fields=["price_year", "price_index", "escalation_rate"])
        levels: FloatArray = np.interp(years, self.years, self.log_index) + beyond * np.log1p(self.rate or 0.0)
        return levels
