"""Time as meters keep it: clocks, steps, regular axes and calendars."""
