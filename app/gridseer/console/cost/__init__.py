"""The pages of estimators: options side by side, and the basis of an estimate."""
