"""Accept a training and fit its model."""
