"""Readings that are not one to a step, and how `grid` places them."""
