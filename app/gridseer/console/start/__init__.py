"""Signing in, the first page, and jobs."""
