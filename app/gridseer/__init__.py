"""Online-rate forecasts, project cost estimates and meter gap filling for power utilities."""
