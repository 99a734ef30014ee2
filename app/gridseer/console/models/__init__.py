"""The pages that every model has."""
