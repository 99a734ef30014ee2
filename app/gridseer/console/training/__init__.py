"""From an uploaded table to a training."""
