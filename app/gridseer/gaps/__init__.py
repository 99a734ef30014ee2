"""Gap fill for meter readings. `fill.fill_readings` is the way in."""
