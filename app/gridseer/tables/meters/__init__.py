"""Meter exports, in whatever layout a portal wrote them. `read.read_meters` is the way in.

A file passes three stages: `detect` tells what each column holds, `scan` turns cells into records, and `decode` turns
each meter's records into readings. A market standard is read by its module in `formats`, in place of `detect`.
"""
