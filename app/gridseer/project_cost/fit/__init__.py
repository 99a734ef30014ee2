"""Fit a predictor, and measure it on held-out projects."""
