"""The pages of dispatchers: the forecast and the work list."""
