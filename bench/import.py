"""A generated event CSV from file to stored, beside DuckDB aggregating it in memory."""

import argparse
import multiprocessing
import os
import subprocess
import sys
import time
from pathlib import Path

import duckdb

from harness import BINARY, environment, folder, heading, lab, median, milliseconds, report

# A month of events over long-tailed products, in time order or in none.
GENERATE = """
COPY (
    WITH draws AS (
        SELECT i, CASE WHEN $sorted THEN i * 2592000 // $rows ELSE hash(i, 1) % 2592000 END AS second,
               hash(i, 2) % 100 AS kind,
               floor($products * pow((hash(i, 3) % 1000003) / 1000003, 3))::BIGINT AS product
        FROM range($rows) AS numbers(i))
    SELECT TIMESTAMP '2024-03-01' + to_seconds(second::BIGINT) AS event_time,
           CASE WHEN kind < 85 THEN 'view' WHEN kind < 90 THEN 'like'
                WHEN kind < 96 THEN 'cart' ELSE 'order' END AS event_type,
           'P' || (1000000 + product) AS product_id,
           ((100 + hash(product) % 20000) / 100)::DECIMAL(8, 2) AS price{shopper}
    FROM draws
) TO '{path}' (HEADER)
"""

# Three in ten events are by the few shoppers who keep coming back to that product.
SHOPPER = ", 'U' || if(hash(i, 4) % 10 < 3, hash(product, hash(i, 5) % 2), hash(i, 5)) % 2000000 AS user_id"

# Only the daily totals: the importer also keeps hourly ones, fills the catalog and syncs to disk.
AGGREGATE = """
CREATE OR REPLACE TABLE totals AS
SELECT event_time::DATE AS date, product_id,
       count(*) FILTER (event_type = 'view') AS views,
       count(*) FILTER (event_type = 'like') AS likes,
       count(*) FILTER (event_type = 'cart') AS carts,
       count(*) FILTER (event_type = 'order') AS orders,
       coalesce(sum(price) FILTER (event_type = 'order'), 0) AS order_amount,
       coalesce(sum(log10(greatest(price, 1))) FILTER (event_type = 'order'), 0) AS order_log{distinct}
FROM read_csv($path, header = true, auto_detect = false, columns = {{
    'event_time': 'TIMESTAMP', 'event_type': 'VARCHAR', 'product_id': 'VARCHAR', 'price': 'DOUBLE'{user_id}}})
GROUP BY ALL
"""

DISTINCT = "".join(
    f", count(DISTINCT user_id) FILTER (event_type = '{kind}') AS {kind}_shoppers" for kind in ["view", "like", "cart"]
)
OTHER_SHOPPERS = """
OR (view_shoppers, like_shoppers, cart_shoppers)
   != (ours.views - view_repeats, ours.likes - like_repeats, ours.carts - cart_repeats)
"""

DISAGREEMENTS = """
SELECT count(*) FROM totals AS theirs FULL JOIN read_parquet($path) AS ours USING (date, product_id)
WHERE (theirs.views, theirs.likes, theirs.carts, theirs.orders)
      IS DISTINCT FROM (ours.views, ours.likes, ours.carts, ours.orders)
   OR abs(theirs.order_amount - ours.order_amount) > 1e-3 OR abs(theirs.order_log - ours.order_log) > 1e-4
"""


def run_import(data: Path, events: Path) -> tuple[float, float, float]:
    """Seconds until the import is committed and until the advice has followed, and peak megabytes."""
    start = time.perf_counter()
    command = [BINARY, "import", str(events)]
    with subprocess.Popen(command, env=environment(data), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        if process.stdout is None or not process.stdout.readline().startswith(b"Imported"):
            raise RuntimeError(f"{command} failed")
        stored = time.perf_counter() - start
        _, _, usage = os.wait4(process.pid, 0)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return stored, time.perf_counter() - start, peak


def compare(rows: int, products: int, is_sorted: bool, runs: int, has_shoppers: bool = False) -> float:
    """Reports one file's figures, and returns the importer's seconds."""
    # A child's peak memory starts at its parent's, so imports are started from a process without DuckDB's tables.
    with folder() as home, multiprocessing.get_context("spawn").Pool(1) as starter, duckdb.connect() as duck:
        events = home / "events.csv"
        duck.execute("SET enable_progress_bar = false")
        aggregate = AGGREGATE.format(distinct=DISTINCT * has_shoppers, user_id=", 'user_id': 'VARCHAR'" * has_shoppers)
        generate = GENERATE.format(path=events, shopper=SHOPPER * has_shoppers)
        duck.execute(generate, {"rows": rows, "products": products, "sorted": is_sorted})
        order = "in time order" if is_sorted else "in no order"
        order += ", with shopper ids" * has_shoppers
        heading(f"Import: {rows:,} events of {products:,} products {order}, {events.stat().st_size / 1e6:,.0f} MB")
        ours, theirs = [], []
        for run in range(runs):
            theirs.append(milliseconds(lambda: duck.execute(aggregate, {"path": str(events)})) / 1000)
            ours.append(starter.apply(run_import, (home / f"store-{run}", events)))

        lab(home / "store-0", "export", home, "--format", "parquet")
        disagreements = DISAGREEMENTS + OTHER_SHOPPERS * has_shoppers
        if duck.execute(disagreements, {"path": str(home / "totals.parquet")}).fetchall() != [(0,)]:
            raise RuntimeError("the importer and DuckDB disagree")
        stored, finished, peak = (median(figures) for figures in zip(*ours, strict=True))
        report("DuckDB, daily totals in memory", median(theirs), "s")
        report("import, file to stored", stored, "s", f"{stored / median(theirs):.2f} of DuckDB's time")
        report("import, with the advice that follows", finished, "s", f"{finished / median(theirs):.2f} of it")
        report("import, peak memory", peak, "MB")
        return stored


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--products", type=int, default=100_000)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--quick", action="store_true", help="leave out the file with ten times the rows")
    options = parser.parse_args()
    seconds = compare(options.rows, options.products, True, options.runs)
    compare(options.rows, options.products, False, options.runs)
    compare(options.rows, options.products, True, options.runs, has_shoppers=True)
    if not options.quick:
        compare(10 * options.rows, options.products, True, 1, has_shoppers=True)
        tenfold = compare(10 * options.rows, options.products, True, 1)
        report("ten times the rows, against the first file", tenfold / seconds, "times")


if __name__ == "__main__":
    main()
