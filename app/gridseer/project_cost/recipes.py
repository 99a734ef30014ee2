"""The steps of training a cost model: the paper's, and the default's. Training reads them here and nowhere else."""

from dataclasses import dataclass, replace
from typing import Literal, Self

from gridseer.flow.learn import Plan
from gridseer.project_cost.options import CostOptions

RFE_FEATURES = 12
TUNING_FOLDS, QUICK_TUNING_FOLDS = 5, 3
QUICK_TREES = 32


@dataclass(frozen=True)
class CostRecipe:
    name: Literal["default", "classic"]
    drop_sum_columns: bool
    clip_to_fences: bool
    tame_wild_costs: bool
    sizes_increase: bool
    plan: Plan
    quick_evaluations: int  # the length of the search in the many fits that only measure the error
    tuning_folds: int = TUNING_FOLDS

    def quicker(self) -> Self:
        plan = replace(self.plan, evaluations=self.quick_evaluations, trees=QUICK_TREES)
        return replace(self, plan=plan, tuning_folds=QUICK_TUNING_FOLDS)


CLASSIC = CostRecipe(
    name="classic",
    # 1. Clean. The paper gives no steps of its own, so these two are ours, as is setting suspect costs aside.
    drop_sum_columns=True,
    clip_to_fences=True,
    tame_wild_costs=False,
    sizes_increase=False,
    plan=Plan(
        # 2. Select with a Random Bits Forest, dropping the weakest cluster's worst inputs until few are left.
        selector="bits_forest",
        eliminate=True,
        # 3. Tune a Gaussian SVR by differential evolution, on cross-validated squared error.
        tuner="de",
        loss="squared",
        c_range=(0.1, 1e3),
        gamma_range=(1e-3, 10.0),
        epsilon=0.1,
    ),
    quick_evaluations=18,
)

DEFAULT = CostRecipe(
    name="default",
    # 1. Set suspect costs aside, pull in other wild ones, keep every input as it is, and let no size lower the cost.
    drop_sum_columns=False,
    clip_to_fences=False,
    tame_wild_costs=True,
    sizes_increase=True,
    plan=Plan(
        # 2. Select with a Random Bits Forest, and weigh each input in the kernel by its relevance. Many trees
        # average out the forest's randomness.
        selector="bits_forest",
        trees=128,
        weighted=True,
        # 3. Tune the SVR by differential evolution, on absolute error. The ranges are multiples of what the
        # weighting found for this table, and the search leaves their middle only for a clear gain.
        tuner="de",
        loss="absolute",
        c_range=(0.075, 7.5),
        gamma_range=(0.22, 5.5),
        pull=1.5,
        epsilon=0.2,
        rounding=0.3,
        evaluations=24,
    ),
    quick_evaluations=12,
)


def recipe_for(options: CostOptions) -> CostRecipe:
    """Return the named recipe with the caller's own choices in it."""
    recipe = {"classic": CLASSIC, "default": DEFAULT}[options.recipe]
    plan = replace(
        recipe.plan,
        selector=options.selector or recipe.plan.selector,
        tuner=options.tuner or recipe.plan.tuner,
        eliminate=options.eliminate or recipe.plan.eliminate,
        rfe_features=RFE_FEATURES,
        seed=options.seed,
    )
    return replace(recipe, plan=plan)
