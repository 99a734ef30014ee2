"""Build the daily table from raw meter readings."""
