"""A fleet's Parquet files. Each row carries the number of the delivery or run that wrote it."""
