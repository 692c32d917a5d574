"""Generated shops of other shapes than `generate` makes. DuckDB writes their files, and `import` reads them."""

import datetime
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import duckdb

from harness import folder, lab

DAYS = 30


@dataclass(frozen=True)
class Shape:
    """SQL over a product's number `n`, an event's number `i` and `draw(i, k)`, a random number from 0 to 1."""

    description: str
    product: str
    id: str = "'P' || n"
    kind: str = "floor(draw(i, 2) * 100)"
    price: str = "round(2 * pow(500, hash(n) % 1000 / 1000), 2)"


SHAPES = {
    "flat": Shape("all equally popular", product="draw(i, 1) * $products"),
    "skewed": Shape("half of all events on one product in 4,000", product="pow(draw(i, 1), 12) * $products"),
    "ties": Shape(
        "every product in turn, at one price, so that thousands share each score",
        product="i * 7368787 % $products",
        kind="hash(i % $products) % 100",
        price="10",
    ),
    "long-ids": Shape(
        "long-tailed, with ids of 100 bytes that differ only in the middle",
        product="hash(floor(pow($products, draw(i, 1))), floor(draw(i, 5) * 3)) % $products",
        id="'https://shop.example/catalog/products/' || md5(n::TEXT) || '?utm_source=listing&variant=01'",
    ),
}


@contextmanager
def shaped(shape: Shape, products: int, seed: int) -> Iterator[Path]:
    """A store with 30 days of events, ending today: 0.4 a day for each product."""
    now = datetime.datetime.now(datetime.UTC).replace(tzinfo=None)
    rows, first = products * DAYS * 2 // 5, now.date() - datetime.timedelta(DAYS - 1)
    with folder() as data, folder() as files, duckdb.connect() as duck:
        duck.execute("SET enable_progress_bar = false")
        duck.execute(
            f"CREATE MACRO draw(i, stream) AS hash(({seed}::BIGINT << 40) + i * 8 + stream) % 1000000007 / 1000000007"
        )
        events = f"""
            WITH draws AS (
                SELECT i, floor({shape.product})::BIGINT AS n, {shape.kind} AS kind FROM range({rows}) AS numbers(i))
            SELECT least('{first}'::TIMESTAMP + to_seconds(i * {DAYS * 86400} // {rows}), '{now}') AS timestamp,
                   CASE WHEN kind < 88 THEN 'view' WHEN kind < 93 THEN 'like'
                        WHEN kind < 98 THEN 'cart' ELSE 'order' END AS type,
                   {shape.id} AS product_id, {shape.price} AS price,
                   ['female', 'male'][1 + floor(draw(i, 3) * 2)::INT] AS gender, 15 + floor(draw(i, 4) * 50)::INT AS age
            FROM draws"""
        catalog = f"""
            SELECT {shape.id} AS product_id, 'Product ' || n AS name, 'Category ' || hash(n, 1) % 30 AS category,
                   {shape.price} AS price FROM range({products}) AS numbers(n)"""
        for name, query in [("catalog", catalog), ("events", events)]:
            path = files / f"{name}.parquet"
            duck.execute(f"COPY ({query.replace('$products', str(products))}) TO '{path}'")
            lab(data, "import", path)
        yield data
