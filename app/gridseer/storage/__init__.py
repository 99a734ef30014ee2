"""Where state is kept: a database and a folder or bucket of files."""
