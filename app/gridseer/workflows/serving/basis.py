"""The basis of one estimate, as a page to print."""

from pydantic import Field

from gridseer.access.keys import Caller
from gridseer.errors import InvalidInput
from gridseer.project_cost.model import CostModel
from gridseer.project_cost.options import CostPredictOptions, Year
from gridseer.registry import versions
from gridseer.workflows.services import Services
from gridseer.workflows.serving.answer import ModelChoice, chosen_model
from gridseer.workflows.serving.privacy import withhold_similar
from gridseer.workflows.sources import JsonRows


class CostBasis(ModelChoice):
    """One project to write the basis of estimate for."""

    rows: JsonRows = Field(description="The project, as one row.")
    title: str = Field(default="Project estimate", min_length=1, max_length=120, description="The page's heading.")
    price_year: Year | None = Field(
        default=None, description="Answer in this year's money. By default the row's own year, or else the model's."
    )


def basis_of_estimate(services: Services, request: CostBasis, caller: Caller) -> str:
    # Imported here, so that only a process that draws a page pays for matplotlib.
    from gridseer.reports.page import render_basis

    if len(request.rows) > 1:
        raise InvalidInput("A basis of estimate is for one project. Send one row.", "too_many_rows", fields=["rows"])
    model, source = chosen_model(services, request, CostModel)
    answer = model.predict(
        request.rows, CostPredictOptions(explain=True, sensitivity=True, price_year=request.price_year)
    )
    withhold_similar(answer["predictions"], caller)
    version = versions.get_version(services.db, source["model"], source["version"])
    formula = model.power_law(request.rows, request.price_year)
    return render_basis(request.title, version, answer["predictions"][0], formula, answer["findings"])
