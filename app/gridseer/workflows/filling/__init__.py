"""Fill a file's gaps, at once or as a job in parts."""
