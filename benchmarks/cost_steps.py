"""What selection, weighting and tuning each add to a cost model, on real tables.

    python -m benchmarks.cost_steps --data FOLDER

FOLDER holds CSV tables of projects with a `cost` column. Each is split at random, three quarters for training.
Prints a Markdown table of mean absolute log errors, as ratios to the first row's.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from gridseer.columns.typed import table_from_rows
from gridseer.flow.learn import Plan
from gridseer.project_cost.data.projects import Projects, learnable, read_projects
from gridseer.project_cost.fit.fitting import fit
from gridseer.project_cost.options import CostOptions
from gridseer.project_cost.recipes import CLASSIC, DEFAULT, CostRecipe

MOST_TRAINING_ROWS = 400


def untuned(plan: Plan, c: float, gamma: float) -> Plan:
    return replace(plan, c_range=(c, 1.001 * c), gamma_range=(gamma, 1.001 * gamma), evaluations=12, pull=0)


TUNED = Plan("none", "de")
PLANS = {
    "Untuned SVR on all inputs": untuned(TUNED, c=1, gamma=2),
    "Tuning": TUNED,
    "Selection and weighting": untuned(DEFAULT.plan, c=0.75, gamma=1.1),
}
STEPS = {name: replace(DEFAULT, plan=plan, sizes_increase=plan.weighted) for name, plan in PLANS.items()}
STEPS |= {"All three (`default`)": DEFAULT, "`classic`": CLASSIC}


def held_out_error(projects: Projects, recipe: CostRecipe, split: int) -> float:
    order = np.random.default_rng(split).permutation(len(projects.costs))
    train, test = np.split(order, [min(len(order) * 3 // 4, MOST_TRAINING_ROWS)])
    fitted = fit(projects, train, projects.groups(), recipe)
    guess, _ = fitted.predictor.guess(projects.raw[test][:, fitted.columns])
    return float(np.abs(guess.log_cost - projects.log_costs[test]).mean())


def errors_of_steps(path: Path, splits: int) -> dict[str, float]:
    projects = learnable(read_projects(table_from_rows(pd.read_csv(path).to_dict("records")), CostOptions()))
    splits *= 5 if len(projects.costs) < 100 else 1  # a tiny table leaves few rows to test on
    return {
        name: np.mean([held_out_error(projects, recipe, split) for split in range(splits)])
        for name, recipe in STEPS.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--splits", type=int, default=3)
    args = parser.parse_args()
    with threadpool_limits(1):
        errors = pd.DataFrame(
            {path.stem: errors_of_steps(path, args.splits) for path in sorted(args.data.glob("*.csv"))}
        )
    ratios = errors / errors.iloc[0]
    ratios.insert(0, "All", np.exp(np.log(ratios).mean(axis=1)))
    print("| Steps |", " | ".join(ratios.columns), "|")
    print("|---" * (len(ratios.columns) + 1) + "|")
    for name, row in ratios.iterrows():
        print(f"| {name} |", " | ".join(f"{ratio:.2f}" for ratio in row), "|")


if __name__ == "__main__":
    main()
