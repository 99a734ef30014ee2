"""Forecast the days ahead for a fleet and its districts."""
