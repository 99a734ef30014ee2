"""The pages that fill a meter file."""
