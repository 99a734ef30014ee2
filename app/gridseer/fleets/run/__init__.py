"""A run: find what is new, settle it, count the online rate, and advise."""
