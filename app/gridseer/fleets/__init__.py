"""Stored fleets: deliveries go in, runs publish, and nothing is overwritten."""
