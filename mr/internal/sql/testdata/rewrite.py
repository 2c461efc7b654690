"""rewrite.py FILE writes the same rows with pyarrow and with Polars, to FILE.pyarrow and FILE.polars."""
import sys

import polars
import pyarrow.parquet as pq

path = sys.argv[1]
pq.write_table(pq.read_table(path), path + ".pyarrow", row_group_size=700, data_page_size=200, write_batch_size=100)
polars.read_parquet(path).write_parquet(path + ".polars", row_group_size=1400, data_page_size=200)
