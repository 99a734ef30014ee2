"""The share of a fleet's meters that report: a same-day estimate, a forecast, and the daily table behind both."""
