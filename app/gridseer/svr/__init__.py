"""Gaussian support vector regression: `kernel` serves with NumPy alone, and `fit` trains."""
