"""What is wrong with the readings."""
