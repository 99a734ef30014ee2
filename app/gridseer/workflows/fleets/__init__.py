"""The jobs of stored fleets."""
