"""Re-scoring through POST /api/v1/previews, beside DuckDB giving the same answer and ZUNIONSTORE."""

import argparse
import datetime
import json
import math
import random
import time
from functools import partial
from pathlib import Path
from typing import Any

import duckdb

from harness import (
    Redis,
    Server,
    generated,
    heading,
    lab,
    median,
    milliseconds,
    percentile,
    redis_server,
    report,
    serve,
)
from shops import SHAPES, shaped

SIGNALS = ["view", "like", "cart", "order"]
ORDER_COLUMN = {"linear": "revenue", "log": "logs", "count": "orders"}
LIVE: dict[str, Any] = {"mode": "log", "weights": {"view": 0.1, "like": 0.2, "cart": 0.3, "order": 0.7}, "carry": 0.1}
Formula = dict[str, Any]
# A request, the SQL that gives DuckDB its frame, and the prefix of the draft's columns in that.
Case = tuple[dict[str, Any], str, str]
Movement = tuple[str, int | None, int | None]


class Duck:
    """DuckDB in memory, holding the same per-day totals."""

    def __init__(self, data: Path, has_ties: bool) -> None:
        self.has_ties = has_ties
        lab(data, "export", data, "--format", "parquet")
        self.db = duckdb.connect()
        self.db.execute(f"""
            CREATE TABLE products AS
            SELECT row_number() OVER (ORDER BY product_id)::INT AS product, product_id, category
            FROM '{data}/catalog.parquet'""")
        # Generated cancels never outnumber their day's orders, so no day passes any on.
        units, left = "sum(order_units)::DOUBLE", "sum(order_units - cancel_units)::DOUBLE"

        def kept(orders: str, cancels: str) -> str:
            value, less = f"sum({orders})::DOUBLE", f"sum({orders} - {cancels})::DOUBLE"
            most = f"{value} * {left} / least(sum(orders), {units})"
            return f"if(sum(cancels) = 0, {value}, least(greatest({less}, {value} * {left} / {units}), {most}))"

        totals = f"""sum(views)::INT AS views, sum(likes - unlikes)::INT AS likes, sum(carts - uncarts)::INT AS carts,
            {kept("orders", "cancels")} AS orders, sum(order_amount - cancel_amount)::DOUBLE AS revenue,
            {kept("order_log", "cancel_log")} AS logs"""
        for table, audience in [("days", ""), ("audience_days", "gender, age,")]:
            self.db.execute(f"""
                CREATE TABLE {table} AS SELECT date, product, {audience} {totals}
                FROM '{data}/totals.parquet' JOIN products USING (product_id) GROUP BY ALL ORDER BY ALL""")
        self.ids = dict(self.db.execute("SELECT product, product_id FROM products").fetchall())
        self.categories = [row[0] for row in self.db.execute("SELECT DISTINCT category FROM products").fetchall()]
        self.last_day: datetime.date = self.db.execute("SELECT max(date) FROM days").fetchall()[0][0]
        self.db.execute(f"CREATE TABLE frame AS {self.fold(self.last_day, {'': 0.1}, 'days')}")

    @staticmethod
    def fold(day: datetime.date, carries: dict[str, float], rows: str) -> str:
        """Each product's signals under each carry-over, in columns with that carry's prefix."""
        place = f"DATE '{day}' - date + 1"
        sums = [
            f"sum({column} * ({[carry**age for age in range(30)]}::DOUBLE[])[{place}]) AS {prefix}{column}"
            for prefix, carry in carries.items()
            for column in ["views", "likes", "carts", *ORDER_COLUMN.values()]
        ]
        window = f"date BETWEEN DATE '{day}' - 29 AND DATE '{day}'"
        return f"SELECT product, {', '.join(sums)} FROM {rows} WHERE {window} GROUP BY product"

    def movements(self, draft: Formula, frame: str = "frame", prefix: str = "") -> list[Movement]:
        """The draft's top 100 and the live top's dropouts, ranking only the rows that it must."""

        def score(formula: Formula, prefix: str) -> str:
            columns = ["views", "likes", "carts", ORDER_COLUMN[formula["mode"]]]
            weights = [formula["weights"][signal] for signal in SIGNALS]
            return " + ".join(f"{w}::DOUBLE * {prefix}{c}" for w, c in zip(weights, columns, strict=True))

        def order(side: str) -> str:
            return f"round({side}, (11 - floor(log10({side})))::INT) DESC, product DESC"

        def down_to(side: str, rows: str) -> str:
            """The rows that reach the lowest of `rows`, or may tie with it once rounded."""
            return f"scores WHERE {side} >= (SELECT min({side}) * (1 - 1e-11) FROM {rows} WHERE {side} > 0)"

        def leaders(side: str) -> str:
            # DuckDB adds days up in any order, so a tie shows only after rounding. That takes a second pass.
            if not self.has_ties:
                return f"FROM scores ORDER BY {side} DESC, product DESC LIMIT 100"
            unrounded = f"(FROM scores ORDER BY {side} DESC LIMIT 100)"
            return f"FROM {down_to(side, unrounded)} ORDER BY {order(side)} LIMIT 100"

        def ranks(side: str) -> str:
            return f"SELECT product, row_number() OVER (ORDER BY {order(side)}) AS rank FROM {down_to(side, 'listed')}"

        rows = self.db.execute(f"""
            WITH scores AS {"NOT " if frame == "frame" else ""}MATERIALIZED (
                SELECT product, {score(draft, prefix)} AS draft, {score(LIVE, "")} AS live FROM {frame}),
            listed AS MATERIALIZED (({leaders("draft")}) UNION ({leaders("live")}))
            SELECT product, new.rank, old.rank FROM listed
            LEFT JOIN ({ranks("draft")}) new USING (product) LEFT JOIN ({ranks("live")}) old USING (product)
            ORDER BY CASE WHEN new.rank <= 100 THEN new.rank ELSE 100 + old.rank END""").fetchall()
        return [(self.ids[product], rank, previous) for product, rank, previous in rows]


def compare(server: Server, duck: Duck, what: str, cases: list[Case]) -> float:
    """Times each request and DuckDB's answer to it, which must agree. Returns our median."""
    ours, theirs, agreed = [], [], 0
    answers = []
    for request, _, _ in cases:
        body = json.dumps(request).encode()
        start = time.perf_counter()
        answers.append(server.raw("POST", "/api/v1/previews", body))
        ours.append((time.perf_counter() - start) * 1000)
    for (request, frame, prefix), answer in zip(cases, answers, strict=True):
        start = time.perf_counter()
        expected = duck.movements(request["formula"], frame, prefix)
        theirs.append((time.perf_counter() - start) * 1000)
        preview = json.loads(answer)
        assert "warning" not in preview, preview["warning"]
        found = [(row["product_id"], row["rank"], row["previous_rank"]) for row in preview["movements"]]
        agreed += found == expected
        # DuckDB adds days up in any order, which can move a tie; its best ten must still be ours.
        assert [row[0] for row in found[:10]] == [row[0] for row in expected[:10]], request
    report(what, median(ours), "ms", f"p95 {percentile(ours, 0.95):.3g} ms")
    note = f"{median(theirs) / median(ours):.1f} times ours; identical in {agreed} of {len(cases)}"
    report("  DuckDB", median(theirs), "ms", note)
    return median(ours)


def zunionstore(redis: Redis, duck: Duck, drafts: list[Formula]) -> float:
    for signal, column in zip(SIGNALS, ["views", "likes", "carts", "logs"], strict=True):
        rows = duck.db.execute(f"SELECT product, {column} FROM frame WHERE {column} <> 0 ORDER BY 2").fetchall()
        for start in range(0, len(rows), 10_000):
            redis.zadd(signal, {duck.ids[product]: value for product, value in rows[start : start + 10_000]})
    times = []
    for draft in drafts:
        union = ["ZUNIONSTORE", "union", 4, *SIGNALS, "WEIGHTS", *draft["weights"].values()]
        times.append(milliseconds(lambda: redis.run(*union)))  # noqa: B023
        redis.delete("union")
    return median(times)


def other_interfaces(server: Server, data: Path, rng: random.Random) -> None:
    """The same work through a whole page, the ranking API and the command line. Nothing is asked twice."""
    pages = [f"/?mode=log&view={rng.random():.4f}" for _ in range(20)]
    lists = [f"/api/v1/rankings?page={page}" for page in range(2, 22)]
    for what, paths in [("the Lab, drawn by the server", pages), ("a page of the ranking API, uncached", lists)]:
        report(what, median(milliseconds(partial(server.raw, "GET", path)) for path in paths), "ms")
    report("ranking-lab rank", median(milliseconds(partial(lab, data, "rank")) for _ in range(3)), "ms")


def run(shop: str, products: int, seed: int) -> None:
    days = 365 if shop == "year" else 30
    description = SHAPES[shop].description if shop in SHAPES else "long-tailed"
    heading(f"Previews: {products:,} generated products, {description}, {days} days, seed {seed}")
    store = shaped(SHAPES[shop], products, seed) if shop in SHAPES else generated(products, days, seed)
    rng = random.Random(seed)

    def draft(mode: str = "log", carry: float = 0.1) -> Formula:
        return {"mode": mode, "weights": {signal: rng.randint(1, 100) / 100 for signal in SIGNALS}, "carry": carry}

    with store as data, redis_server() as redis:
        duck = Duck(data, has_ties=shop in ["flat", "ties"])
        last = duck.last_day
        start = time.perf_counter()
        with serve(data, "--redis-url", redis.url) as server:
            server.raw("GET", "/api/v1/rankings")
            report("start to first ranking", (time.perf_counter() - start), "s")
            server.wait_for_boards()
            server.call("POST", "/api/v1/previews", {"formula": LIVE})

            drafts = [draft() for _ in range(60)]
            weight = compare(server, duck, "weight change", [({"formula": it}, "frame", "") for it in drafts])
            union = zunionstore(redis, duck, drafts[:3])
            report("  ZUNIONSTORE", union, "ms", f"{union / weight:,.0f} times ours")
            modes: list[Case] = [({"formula": draft(mode)}, "frame", "") for mode in ["linear", "count"] * 15]
            compare(server, duck, "mode change", modes)

            carries = [math.floor(rng.uniform(20, 99)) / 100 + step / 1000 for step in range(9)]
            frames = [f"({duck.fold(last, {'': 0.1, 'new_': carry}, 'days')})" for carry in carries]
            cases: list[Case] = [
                ({"formula": draft(carry=it)}, frame, "new_") for it, frame in zip(carries, frames, strict=True)
            ]
            compare(server, duck, "carry-over change", cases)
            dates = [last - datetime.timedelta(back) for back in range(2, 9)]
            cases = [
                ({"formula": draft(), "date": str(it)}, f"({duck.fold(it, {'': 0.1}, 'days')})", "") for it in dates
            ]
            compare(server, duck, "date change", cases)
            segments: list[tuple[dict[str, Any], str]] = [
                ({"category": name}, f"(FROM days SEMI JOIN (FROM products WHERE category = '{name}') USING (product))")
                for name in rng.sample(sorted(duck.categories), 5)
            ]
            cases = [({"formula": draft()} | it, f"({duck.fold(last, {'': 0.1}, rows)})", "") for it, rows in segments]
            compare(server, duck, "category change", cases)
            segments = [
                ({"gender": gender, "age": age}, f"(FROM audience_days WHERE gender = '{gender}' AND age = '{age}')")
                for gender in ["female", "male"]
                for age in ["20s", "30s", "40s"]
            ]
            cases = [({"formula": draft()} | it, f"({duck.fold(last, {'': 0.1}, rows)})", "") for it, rows in segments]
            compare(server, duck, "audience change", cases)
            other_interfaces(server, data, rng)
            report("server memory at its peak, without Redis", server.megabytes(), "MB")


def main() -> None:
    usual = ["usual:100000", "usual:1000000", *(f"{shop}:1000000" for shop in SHAPES), "year:100000"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shops", nargs="*", default=usual, help=f"shape and products; by default {' '.join(usual)}")
    for word in parser.parse_args().shops:
        shop, products = word.split(":")
        run(shop, int(products), random.randrange(1, 10_000))


if __name__ == "__main__":
    main()
