"""The inputs that cost must follow: those that the caller names, and sizes unless the table clearly says otherwise."""

import re
from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import BayesianRidge
from sklearn.preprocessing import scale

from gridseer.arrays import FloatArray
from gridseer.columns.cells import column_key, shown
from gridseer.columns.table import Table
from gridseer.diagnostics import thinned
from gridseer.errors import InvalidInput
from gridseer.project_cost.data.schema import Schema
from gridseer.project_cost.options import CostOptions

INCREASING, FREE, DECREASING = 1, 0, -1
CLEAR_STANDARD_ERRORS = 3.0
MOST_TESTED_ROWS = 1_000

_SIZE = re.compile(
    r"\b(?:length|len|distance|km|kms|kilomet(?:er|re)s?|miles?|mi|metres|ft|feet|capacity|rating|[kmg](?:w|wh|wp|va|var)"
    r"|voltage|volts|kv|area|m2|km2|sqm|sqft|ha|hectares?|acres?|\w*(?:länge|laenge|leistung|spannung|fläche)"
    r"|longueur|puissance|longitud|potencia)\b|长度|容量|电压|面积|公里"
)
# A rate or a price only mentions a size, and the lowest of several ratings isn't a project's scope.
_NOT_A_SIZE = re.compile(r"\b(?:per|price|cost|rate|ratio|share|factor|index|code|id|min|minimum)\b|率|价")


def is_size(name: str) -> bool:
    words = re.sub(r"[_\W]+", " ", column_key(re.sub(r"(?<=[a-z]{2})(?=[A-Z])", "_", name)).replace("/", " per "))
    return _SIZE.search(words) is not None and _NOT_A_SIZE.search(words) is None


@dataclass(frozen=True)
class Directions:
    """By column name. `required` are the columns that selection may not drop."""

    stated: dict[str, int]
    required: frozenset[str]

    def of_features(
        self, numbers: list[str], features: FloatArray, log_costs: FloatArray, sizes_increase: bool
    ) -> FloatArray:
        """Return each feature's direction. The first ones are the columns named in `numbers`."""
        signs = np.zeros(features.shape[1])
        signs[: len(numbers)] = [self.stated.get(name, FREE) for name in numbers]
        sizes = [at for at, name in enumerate(numbers) if is_size(name) and name not in self.stated]
        if sizes_increase and sizes:
            rows = thinned(len(log_costs), MOST_TESTED_ROWS)
            signs[sizes] = np.where(_clearly_falls(features[rows], log_costs[rows], sizes), FREE, INCREASING)
        return signs


def stated_directions(table: Table, options: CostOptions, schema: Schema) -> Directions:
    stated: dict[str, int] = {}
    for field, sign in (("increasing", INCREASING), ("decreasing", DECREASING)):
        for name in map(table.find, getattr(options, field)):
            if name not in schema.names or schema.kinds[schema.names.index(name)] == "category":
                detail = f"`{field}`: {shown(name)} is no input of numbers or dates. Remove it from the list."
                raise InvalidInput(detail, "bad_direction", fields=[field])
            if stated.setdefault(name, sign) != sign:
                detail = f"{shown(name)} is in both `increasing` and `decreasing`. Remove it from one."
                raise InvalidInput(detail, "bad_direction", fields=["increasing", "decreasing"])
    return Directions(stated, required=frozenset(stated))


def _clearly_falls(features: FloatArray, log_costs: FloatArray, sizes: list[int]) -> list[bool]:
    """Whether, with the other inputs held, cost falls with each size: overall, or over its lower or upper half."""
    standard = scale(features)
    centred = standard[:, sizes] - np.median(standard[:, sizes], axis=0)
    # The size's own slope then holds below its median, and that plus the added one above it.
    fitted = BayesianRidge().fit(np.hstack([standard, np.maximum(centred, 0)]), scale(log_costs))
    falls = []
    for place, size in enumerate(sizes):
        pair = [size, standard.shape[1] + place]
        contrasts = np.array([[1, 0], [1, 0.5], [1, 1]])
        errors = np.sqrt(np.vecdot(contrasts @ fitted.sigma_[np.ix_(pair, pair)], contrasts))
        falls.append(bool((contrasts @ fitted.coef_[pair] < -CLEAR_STANDARD_ERRORS * errors).any()))
    return falls
