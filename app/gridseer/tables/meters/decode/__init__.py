"""Records to readings, once the whole file has been seen, and what units and marks mean."""
