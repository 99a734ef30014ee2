import pytest

from gridseer.errors import InvalidInput
from gridseer.project_cost.examples import example_projects
from tests.project_cost.models import PROJECT, projects_of

TABLE = example_projects(40)


def test_joined_spellings_read_as_the_clean_table_does_in_training_and_in_requests():
    mixed = TABLE.assign(terrain=TABLE.terrain.mask((TABLE.terrain == "hilly") & (TABLE.index % 2 == 0), "Hills"))
    clean, joined = projects_of(TABLE), projects_of(mixed, spellings={"hills": "hilly"})
    assert joined.schema.levels == clean.schema.levels and (joined.raw == clean.raw).all()
    assert (joined.schema.read([PROJECT | {"terrain": "HILLS"}]) == clean.schema.read([PROJECT])).all()


def test_a_spelling_that_is_itself_replaced_is_refused():
    with pytest.raises(InvalidInput, match="itself replaced"):
        projects_of(TABLE, spellings={"hilly": "flat", "flat": "urban"})
