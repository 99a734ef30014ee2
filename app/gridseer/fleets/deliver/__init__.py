"""From a meter export to rows on the fleet's grid, and which of them stands."""
