"""The pages of stored fleets."""
