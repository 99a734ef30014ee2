"""Meter exports, in whatever layout a portal wrote them. `read.read_meters` is the way in."""
