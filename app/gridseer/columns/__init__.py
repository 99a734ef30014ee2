"""Tables in memory: typed columns, and how a cell becomes a number, a date or text."""
