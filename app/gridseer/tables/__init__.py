"""Files in and out: CSV, workbooks and Parquet as users save them."""
