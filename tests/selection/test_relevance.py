import numpy as np
import pytest
from sklearn.preprocessing import scale

from gridseer.selection.relevance import even_relevance


def test_a_size_that_few_rows_have_counts_as_little_as_a_rare_yes():
    rows = np.arange(100)
    inputs = np.column_stack([rows, rows % 2, rows < 10, np.where(rows < 10, rows - 4.5, 0)])
    relevance = even_relevance(scale(inputs))
    assert relevance / relevance[0] == pytest.approx([1, 1, 0.36, 0.36])
