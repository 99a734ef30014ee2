"""Read a daily table into panels of rates and causes, for training and for each forecast."""
