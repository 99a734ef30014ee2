"""Feature selectors, each a scikit-learn estimator."""
