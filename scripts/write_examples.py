"""Write the generated example files in examples/."""

from pathlib import Path

from gridseer.gaps.examples import example_readings
from gridseer.online_rate.examples import example_fleet, example_outages
from gridseer.project_cost.examples import example_projects

FOLDER = Path(__file__).parent.parent / "examples"

for name, generate in {"projects": example_projects, "fleet": example_fleet, "readings": example_readings}.items():
    generate().to_csv(FOLDER / f"{name}.csv", index=False)
for name, table in zip(("roster", "missed"), example_outages(), strict=True):
    table.to_csv(FOLDER / f"{name}.csv", index=False)
