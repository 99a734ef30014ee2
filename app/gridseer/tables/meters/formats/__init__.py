"""One reader for each market standard."""
