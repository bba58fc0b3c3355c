"""Polars sorts and groups a table on its Rayon pool."""

import polars as pl
from timed import timed

table = pl.select(key=pl.int_range(3_000_000) * 7919 % 100_003, value=pl.int_range(3_000_000))


def work(steps):
    return sum(
        table.sort("key").group_by("key").agg(pl.col("value").max())["value"].sum()
        for _ in range(steps)
    )


timed(work, 12)
