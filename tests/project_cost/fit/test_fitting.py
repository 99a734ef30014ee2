import numpy as np

from gridseer.project_cost.examples import example_projects
from gridseer.project_cost.fit.fitting import steady_folds
from tests.project_cost.models import projects_of


def fold_of_each(table, seed=0):
    projects = projects_of(table)
    folds = steady_folds(projects, np.arange(len(table)), projects.groups(), 5, seed)
    return {projects.names[place]: fold for fold, (_, held_out) in enumerate(folds) for place in held_out}


def test_folds_are_even_follow_the_seed_and_outlast_a_small_change_of_the_table():
    table = example_projects(100)
    whole, shorter, reseeded = fold_of_each(table), fold_of_each(table[2:]), fold_of_each(table, seed=1)
    assert fold_of_each(table.assign(terrain=["flat"] * 10 + ["urban"] * 90)) == whole
    assert list(np.bincount(list(whole.values()))) == [20] * 5
    assert np.mean([whole[name] == fold for name, fold in shorter.items()]) > 0.9
    assert np.mean([whole[name] == fold for name, fold in reseeded.items()]) < 0.4
