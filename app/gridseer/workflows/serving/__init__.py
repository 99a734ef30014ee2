"""Answer rows and files from a stored model."""
