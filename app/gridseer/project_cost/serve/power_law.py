"""A plain formula from the model's strongest inputs, to check an estimate by hand."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from gridseer.arrays import FloatArray
from gridseer.project_cost.serve.explain import Explainer

MOST_TERMS = 5
MOST_LEVELS, LEAST_PROJECTS_OF_A_LEVEL = 6, 3
PROJECTS_FOR_A_COEFFICIENT = 4
DIGITS = 3
MOST_LOG_FACTOR = 100.0

Form = Literal["power", "step", "level"]


class FormulaTerm(NamedTuple):
    """A `power` is (value + offset) ^ coefficient, a `step` is coefficient ^ (value − offset), and a `level` is the
    coefficient that this project's level has."""

    column: str
    form: Form
    value: float | str | None
    offset: float
    coefficient: float
    factor: float


@dataclass(frozen=True)
class PowerLaw:
    """`constant` times the terms' factors is `value`. Errors are mean absolute log errors on held-out projects."""

    constant: float
    terms: list[FormulaTerm]
    value: float
    error: float
    model_error: float


class _Candidate(NamedTuple):
    column: int
    form: Form
    offset: float
    past: FloatArray  # its columns of the regression, for past projects
    own: FloatArray  # and for this one


def power_law(explainer: Explainer, raw: FloatArray, log_level: float, year_column: str | None) -> PowerLaw:
    """Fit by least squares on the logs, using the inputs that this one project has."""
    history = explainer.history
    chosen: list[_Candidate] = []
    room = len(history.rows) // PROJECTS_FOR_A_COEFFICIENT
    for column in np.flatnonzero(~np.isnan(raw)).tolist():
        candidate = _candidate(explainer, column, raw[column], year_column)
        if candidate and len(chosen) < MOST_TERMS and len(candidate.own) <= room:
            chosen.append(candidate)
            room -= len(candidate.own)
    design = np.column_stack([np.ones(len(history.rows)), *(one.past for one in chosen)])
    inverse = np.linalg.pinv(design)
    solution = inverse @ history.log_costs
    left_out = (history.log_costs - design @ solution) / np.maximum(1 - np.vecdot(design, inverse.T), 1e-3)
    slopes = np.split(solution, np.cumsum([1, *(len(one.own) for one in chosen)]))[1:-1]
    terms = [_term(explainer, one, raw[one.column], own) for one, own in zip(chosen, slopes, strict=True)]
    constant = _rounded(_exp(solution[0] + log_level))
    value = _exp(np.log(constant) + sum(np.log(term.factor) for term in terms))
    return PowerLaw(constant, terms, value, float(np.abs(left_out).mean()), float(np.abs(history.errors).mean()))


def _candidate(explainer: Explainer, column: int, value: float, year_column: str | None) -> _Candidate | None:
    schema, encoder = explainer.schema, explainer.predictor.encoder
    values = np.append(explainer.history.raw[:, column], value)
    empty = np.isnan(values)
    if schema.kinds[column] == "date":
        return None
    if schema.kinds[column] == "category":
        # The commonest level counts as 1, and so do the rare ones.
        levels = [code for code in range(1, MOST_LEVELS) if (values[:-1] == code).sum() >= LEAST_PROJECTS_OF_A_LEVEL]
        marks = (values[:, None] == levels).astype(float)
        return _Candidate(column, "level", 0.0, marks[:-1], marks[-1]) if levels else None
    place = int(np.flatnonzero(encoder.numbers == column)[0])
    form: Form = "step"
    offset = float(np.nanquantile(values[:-1], 0.5, method="nearest"))
    scaled = values - offset
    if encoder.logged[place] and schema.names[column] != year_column:
        form, offset = "power", float(encoder.offsets[place])
        if value + offset <= 0:
            return None
        scaled = np.log(values + offset)
    # Past projects without the number get a coefficient of their own, so that they don't bend its slope.
    design = np.column_stack([np.where(empty, 0, scaled), empty])[:, : 2 if empty.any() else 1]
    return _Candidate(column, form, offset, design[:-1], design[-1])


def _term(explainer: Explainer, candidate: _Candidate, value: float, slopes: FloatArray) -> FormulaTerm:
    """The factor is worked out from the rounded coefficient, as a reader's would be."""
    if candidate.form == "level":
        coefficient = factor = _rounded(_exp(float(slopes @ candidate.own)))
    elif candidate.form == "power":
        coefficient = round(float(slopes[0]), DIGITS)
        factor = _exp(coefficient * candidate.own[0])
    else:
        coefficient = _exp(slopes[0])
        coefficient = float(f"{1 + _rounded(coefficient - 1):.12g}") or _rounded(coefficient)
        factor = _exp(float(np.log(coefficient)) * float(candidate.own[0]))
    schema, column = explainer.schema, candidate.column
    return FormulaTerm(
        schema.names[column], candidate.form, schema.cell(column, value), candidate.offset, coefficient, factor
    )


def _exp(log: float) -> float:
    return float(np.exp(np.clip(log, -MOST_LOG_FACTOR, MOST_LOG_FACTOR)))


def _rounded(value: float) -> float:
    return float(f"{value:.{DIGITS}g}")
