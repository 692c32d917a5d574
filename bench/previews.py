"""Re-scoring through POST /api/v1/previews, beside DuckDB giving the same answer and ZUNIONSTORE."""

import datetime
import json
import math
import random
import sys
import time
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

SIGNALS = ["view", "like", "cart", "order"]
ORDER_COLUMN = {"linear": "revenue", "log": "logs", "count": "orders"}
LIVE: dict[str, Any] = {"mode": "log", "weights": {"view": 0.1, "like": 0.2, "cart": 0.3, "order": 0.7}, "carry": 0.1}
Formula = dict[str, Any]
# A request, the SQL that gives DuckDB its frame, and the prefix of the draft's columns in that.
Case = tuple[dict[str, Any], str, str]
Movement = tuple[str, int | None, int | None]


class Duck:
    """DuckDB in memory, holding the same per-day totals."""

    def __init__(self, data: Path) -> None:
        lab(data, "export", data, "--format", "parquet")
        self.db = duckdb.connect()
        self.db.execute(f"""
            CREATE TABLE products AS
            SELECT row_number() OVER (ORDER BY product_id)::INT AS product, product_id, category
            FROM '{data}/catalog.parquet'""")
        totals = """sum(views)::INT AS views, sum(likes - unlikes)::INT AS likes, sum(carts - uncarts)::INT AS carts,
            sum(orders - cancels)::INT AS orders, sum(order_amount - cancel_amount)::DOUBLE AS revenue,
            sum(order_log - cancel_log)::DOUBLE AS logs"""
        for table, audience in [("days", ""), ("audience_days", "gender, age,")]:
            self.db.execute(f"""
                CREATE TABLE {table} AS SELECT date, product, {audience} {totals}
                FROM '{data}/totals.parquet' JOIN products USING (product_id) GROUP BY ALL ORDER BY ALL""")
        self.ids = dict(self.db.execute("SELECT product, product_id FROM products").fetchall())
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

        def ranks(side: str) -> str:
            rounded = f"round({side}, (11 - floor(log10({side})))::INT)"
            return f"""SELECT product, row_number() OVER (ORDER BY {rounded} DESC, product DESC) AS rank FROM scores
                WHERE {side} >= (SELECT min({side}) * (1 - 1e-11) FROM listed WHERE {side} > 0)"""

        rows = self.db.execute(f"""
            WITH scores AS {"NOT " if frame == "frame" else ""}MATERIALIZED (
                SELECT product, {score(draft, prefix)} AS draft, {score(LIVE, "")} AS live FROM {frame}),
            listed AS MATERIALIZED (
                (FROM scores ORDER BY draft DESC, product DESC LIMIT 100)
                UNION (FROM scores ORDER BY live DESC, product DESC LIMIT 100))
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


def run(products: int, seed: int) -> None:
    heading(f"Previews: {products:,} generated products, 30 days, seed {seed}")
    rng = random.Random(seed)

    def draft(mode: str = "log", carry: float = 0.1) -> Formula:
        return {"mode": mode, "weights": {signal: rng.randint(1, 100) / 100 for signal in SIGNALS}, "carry": carry}

    with generated(products, 30, seed) as data, redis_server() as redis:
        duck = Duck(data)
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
            days = [last - datetime.timedelta(back) for back in range(2, 9)]
            cases = [
                ({"formula": draft(), "date": str(it)}, f"({duck.fold(it, {'': 0.1}, 'days')})", "") for it in days
            ]
            compare(server, duck, "date change", cases)
            segments: list[tuple[dict[str, Any], str]] = [
                ({"category": name}, f"(FROM days SEMI JOIN (FROM products WHERE category = '{name}') USING (product))")
                for name in ["Books", "Toys", "Audio", "Bags", "Garden"]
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
            report("server memory at its peak, without Redis", server.megabytes(), "MB")


if __name__ == "__main__":
    for size in [int(word) for word in sys.argv[1:]] or [100_000, 1_000_000]:
        run(size, random.randrange(1, 10_000))
