"""Estimate a day's rate from that day's own figures."""
