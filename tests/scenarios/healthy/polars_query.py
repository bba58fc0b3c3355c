"""Polars sorts and groups a table on its Rayon pool."""

import os
import time

import polars as pl

STEPS = int(os.environ.get("STEPS", "12"))

table = pl.select(key=pl.int_range(3_000_000) * 7919 % 100_003, value=pl.int_range(3_000_000))
start = time.perf_counter()
total = sum(
    table.sort("key").group_by("key").agg(pl.col("value").max())["value"].sum()
    for _ in range(STEPS)
)
print(f"elapsed={time.perf_counter() - start:.3f} checksum={total}")
