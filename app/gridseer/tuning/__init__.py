"""Searches for the C and gamma of an SVR, and the scikit-learn estimator that runs them."""
