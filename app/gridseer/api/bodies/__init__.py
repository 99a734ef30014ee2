"""The larger request and answer bodies."""
