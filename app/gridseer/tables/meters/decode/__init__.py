"""Turn cells into times, marks, units and values."""
