"""Cells to records, one batch of rows at a time."""
