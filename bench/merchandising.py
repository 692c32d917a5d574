"""A generated shop with brands, attributes and release dates, and 20 rules of all kinds for it."""

import datetime
import random
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb

from harness import folder, generated, lab

BRANDS = 200
COLOURS = ["black", "white", "navy", "green", "red", "sand"]
Rule = dict[str, Any]


@contextmanager
def detailed(products: int, seed: int) -> Iterator[tuple[Path, duckdb.DuckDBPyConnection]]:
    """The store, and a DuckDB whose table `frame` has each product's details and its folded signals."""
    with generated(products, 30, seed) as data, folder() as files, duckdb.connect() as duck:
        duck.execute("SET enable_progress_bar = false")
        lab(data, "export", files, "--format", "parquet")
        today = datetime.datetime.now(datetime.UTC).date()
        duck.execute(f"CREATE MACRO draw(id, k) AS hash(id, k, {seed}) % 1000000007 / 1000000007")
        duck.execute(f"""
            CREATE TABLE products AS SELECT product_id, category, price::DOUBLE AS price,
                'Brand ' || floor(pow({BRANDS + 1}, draw(product_id, 1)))::INT AS brand,
                DATE '{today}' - floor(draw(product_id, 2) * 700)::INT AS released_at,
                floor(draw(product_id, 3) * 60) / 100 AS margin,
                {COLOURS}[1 + floor(draw(product_id, 4) * {len(COLOURS)})::INT] AS colour
            FROM '{files}/catalog.parquet'""")
        duck.execute(f"""
            COPY (SELECT product_id, brand, released_at, margin AS "attributes.margin", colour AS "attributes.colour"
                  FROM products) TO '{files}/details.csv'""")
        lab(data, "import", files / "details.csv")
        # Generated cancels never outnumber their day's orders, so no day passes any on.
        logs, share = "sum(order_log)::DOUBLE", "sum(order_units - cancel_units)::DOUBLE"
        kept = f"""if(sum(cancels) = 0, {logs}, least(
            greatest(sum(order_log - cancel_log)::DOUBLE, {logs} * {share} / sum(order_units)::DOUBLE),
            {logs} * {share} / least(sum(orders), sum(order_units)::DOUBLE)))"""
        carried = ", ".join(
            f"sum({column} * pow(0.1, DATE '{today}' - date)) AS {column}"
            for column in ["view", "liked", "cart", "sold"]
        )
        duck.execute(f"""
            CREATE TABLE frame AS
            WITH days AS (
                SELECT date, product_id, sum(views) AS view, sum(likes - unlikes) AS liked,
                       sum(carts - uncarts) AS cart, {kept} AS sold
                FROM '{files}/totals.parquet' GROUP BY ALL)
            SELECT product_id::INT AS id, * EXCLUDE (product_id)
            FROM products JOIN (SELECT product_id, {carried} FROM days GROUP BY ALL) USING (product_id) ORDER BY id""")
        yield data, duck


def score_sql(weights: dict[str, float]) -> str:
    columns = zip(weights.values(), ["view", "liked", "cart", "sold"], strict=True)
    return " + ".join(f"{weight}::DOUBLE * {column}" for weight, column in columns)


def twenty_rules(duck: duckdb.DuckDBPyConnection, rng: random.Random) -> list[Rule]:
    """Five pins, two slots, eight boosts, three exclusions and two caps."""
    ids = [str(row[0]) for row in duck.execute("SELECT id FROM frame USING SAMPLE 25").fetchall()]
    categories = rng.sample(sorted(row[0] for row in duck.execute("SELECT DISTINCT category FROM frame").fetchall()), 4)
    brands = [f"Brand {number}" for number in rng.sample(range(2, 40), 6)]
    boosts: list[tuple[float, Rule]] = [
        (1.5, {"attributes": {"margin": {"min": 0.4}}}),
        (2, {"released_within_days": 30}),
        (1.2, {"brand": brands[:3]}),
        (0.5, {"brand": brands[3:5]}),
        (1.3, {"category": categories[:2]}),
        (0.8, {"price": {"max": 5000}}),
        (1.1, {"attributes": {"colour": ["red", "navy"]}}),
        (50, {"product_id": ids[5:15]}),
    ]
    exclusions = [{"brand": brands[5:]}, {"product_id": ids[15:]}, {"attributes": {"margin": {"max": 0.01}}}]
    return [
        *({"type": "pin", "position": at, "product_id": it} for at, it in zip([1, 5, 9, 15, 40], ids, strict=False)),
        {"type": "pin", "position": 4, "where": {"released_within_days": 14}},
        {"type": "pin", "position": 8, "where": {"category": categories[2:]}},
        *({"type": "boost", "factor": factor, "where": where} for factor, where in boosts),
        *({"type": "exclude", "where": where} for where in exclusions),
        {"type": "cap", "by": "brand", "most": 2, "within": 10},
        {"type": "cap", "by": "category", "most": 3, "within": 20},
    ]
