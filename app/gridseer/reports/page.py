"""A version's report: one page with no script and no outside asset. The templates hold its words and its order."""

import json
import math
import threading
from functools import lru_cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from gridseer.findings import Finding
from gridseer.presentation import figures, labels, verdicts, words
from gridseer.project_cost.answers import CostEstimate
from gridseer.project_cost.serve.power_law import PowerLaw
from gridseer.registry.versions import VersionRecord
from gridseer.reports import accuracy, backtests, boxes, estimate_plots, inputs, learning, rows, table_checks

REMEMBERED_PAGES = 8
# The page states it too, so that it still holds for a saved copy.
CONTENT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"

_templates = Environment(
    loader=PackageLoader("gridseer.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals.update(
    accuracy=accuracy,
    backtests=backtests,
    boxes=boxes,
    estimate_plots=estimate_plots,
    product=math.prod,
    inputs=inputs,
    learning=learning,
    rows=rows,
    table_checks=table_checks,
    verdicts=verdicts,
)
_templates.filters.update(
    number=figures.number,
    measured=figures.measured,
    percent=figures.percent,
    points=figures.points,
    share=figures.share,
    log_percent=lambda error: figures.percent(100 * math.expm1(min(error, figures.MOST_LOG_ERROR))),
    method_name=words.method_name,
    day=figures.day,
    fitted=words.fitted,
    prose=labels.in_plain_words,
    of_one_row=labels.of_one_row,
)
# Readers who ask for one page at the same time wait for a single rendering.
_rendering = threading.Lock()


def render_report(version: VersionRecord) -> str:
    with _rendering:
        return _render(json.dumps(version, default=str))


def render_basis(
    title: str, version: VersionRecord, estimate: CostEstimate, formula: PowerLaw, findings: list[Finding]
) -> str:
    return _templates.get_template("basis.html").render(
        title=title, version=version, estimate=estimate, formula=formula, findings=findings, policy=CONTENT_POLICY
    )


@lru_cache(REMEMBERED_PAGES)
def _render(version_json: str) -> str:
    version = json.loads(version_json)
    template = _templates.get_template(f"{version['task']}.html")
    return template.render(version=version, record=version["record"], policy=CONTENT_POLICY, own_name=words.OWN_NAME)
