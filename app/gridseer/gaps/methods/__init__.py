"""The ways to estimate a missing reading, and their trials and bounds."""
