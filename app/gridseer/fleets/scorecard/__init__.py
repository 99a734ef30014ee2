"""What runs said, against what then happened."""
