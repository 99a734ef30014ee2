"""Read a table as past projects."""
