"""Tell a meter file's layout from its first rows."""
