from itertools import groupby

import numpy as np
import pytest

from gridseer.timeline.runs import Runs


@pytest.mark.parametrize("labels", [[], [4], [4, 4, 7, 4, 0, 0, 0]])
def test_runs_of_equal_labels_are_those_of_groupby(labels):
    runs = Runs.of_equal(np.array(labels, int))
    found = [(labels[start], length) for start, length in zip(runs.starts, runs.lengths, strict=True)]
    assert found == [(label, len(list(run))) for label, run in groupby(labels)]
