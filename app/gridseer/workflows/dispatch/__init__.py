"""From uploaded exports and rosters to the daily table and the work list."""
