"""Files with a row a box, or a row a fact: CSV, JSON Lines and Parquet."""
