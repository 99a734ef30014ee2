"""Datasets, model versions and aliases."""
