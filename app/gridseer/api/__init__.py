"""The HTTP interface: routes parse, call and return."""
