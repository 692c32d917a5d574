"""A weight change under 20 rules, beside DuckDB giving the same answer."""

import argparse
import json
import random
from collections import Counter
from functools import partial
from typing import Any

import duckdb

from harness import heading, median, milliseconds, percentile, redis_server, report, serve, wait_for
from merchandising import Rule, detailed, score_sql, twenty_rules

LIVE = {"view": 0.1, "like": 0.2, "cart": 0.3, "order": 0.7}
TOP = 100
Weights = dict[str, float]
Row = dict[str, Any]


def where_sql(where: Rule) -> str:
    """Of a condition with one part."""
    ((field, wanted),) = where.get("attributes", where).items()
    if field == "released_within_days":
        return f"released_at >= current_date - {wanted}"
    if isinstance(wanted, dict):
        return f"{field} BETWEEN {wanted.get('min', 0)} AND {wanted.get('max', 1e18)}"
    return f"{'id' if field == 'product_id' else field} IN ({', '.join(map(repr, wanted))})"


class Duck:
    """It gets what a weight change leaves alone worked out beforehand: each product's factor, and who matches."""

    def __init__(self, db: duckdb.DuckDBPyConnection, rules: list[Rule]) -> None:
        self.db, self.caps = db, [rule for rule in rules if rule["type"] == "cap"]
        self.pins = sorted((rule for rule in rules if rule["type"] == "pin"), key=lambda rule: rule["position"])
        factor = " * ".join(
            f"if({where_sql(it['where'])}, {it['factor']}::DOUBLE, 1)" for it in rules if "factor" in it
        )
        kept = " AND ".join(f"NOT {where_sql(it['where'])}" for it in rules if it["type"] == "exclude")
        slots = ", ".join(f"{where_sql(it['where'])} AS slot{it['position']}" for it in self.pins if "where" in it)
        db.execute("SET TimeZone = 'UTC'")
        db.execute(f"CREATE TABLE ruled AS SELECT *, {factor} AS factor, {slots} FROM frame WHERE {kept}")
        named = ", ".join(pin["product_id"] for pin in self.pins if "product_id" in pin)
        self.named = {str(row["id"]): row for row in self.rows(f"FROM ruled WHERE id IN ({named})")}

    def rows(self, sql: str) -> list[Row]:
        answer = self.db.execute(sql)
        return [dict(zip([it[0] for it in answer.description], row, strict=True)) for row in answer.fetchall()]

    def arranged(self, leaders: list[Row]) -> list[str]:
        """The pins and caps take microseconds, so Python does them."""
        pins = [pin for pin in self.pins if "where" in pin or pin["product_id"] in self.named]
        rest = [row for row in leaders if str(row["id"]) not in self.named]
        early = [(pin["position"], self.named[pin["product_id"]]) for pin in pins if "product_id" in pin]
        counts = [Counter(row[cap["by"]] for at, row in early if at <= cap["within"]) for cap in self.caps]
        board: list[str] = []
        while pins:
            position = len(board) + 1
            pin = pins.pop(0) if pins[0]["position"] <= position else None
            if pin and "product_id" in pin:
                board.append(pin["product_id"])
                continue
            caps = [(cap, count) for cap, count in zip(self.caps, counts, strict=True) if position <= cap["within"]]
            if pin:
                row = next(it for it in rest if it[f"slot{pin['position']}"])
            else:
                row = next(it for it in rest if all(count[it[cap["by"]]] < cap["most"] for cap, count in caps))
            for cap, count in caps:
                count[row[cap["by"]]] += 1
            rest.remove(row)
            board.append(str(row["id"]))
        return board + [str(row["id"]) for row in rest]

    def movements(self, draft: Weights, depth: int = 500) -> list[tuple[str, int | None, int | None]]:
        """It looks further down only if the top of one side lacks a product that the other lists."""
        select = "SELECT id, brand, category, COLUMNS('slot.*') FROM ruled"
        new, old = (
            self.arranged(self.rows(f"{select} ORDER BY factor * ({score}) DESC, id DESC LIMIT {depth}"))
            for score in map(score_sql, [draft, LIVE])
        )
        ranks, before = ({product: rank for rank, product in enumerate(side, 1)} for side in [new, old])
        rows = [(it, ranks.get(it), before.get(it)) for it in dict.fromkeys(new[:TOP] + old[:TOP])]
        return self.movements(draft, 8 * depth) if any(None in row for row in rows) and depth < 10**6 else rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--products", type=int, default=1_000_000)
    products, seed = parser.parse_args().products, random.randrange(1, 10_000)
    rng = random.Random(seed)
    heading(f"Rules: {products:,} generated products, 20 rules, seed {seed}")
    with (
        detailed(products, seed) as (data, db),
        redis_server() as redis,
        serve(data, "--redis-url", redis.url) as server,
    ):
        rules = twenty_rules(db, rng)
        duck = Duck(db, rules)
        server.wait_for_boards()
        preview = partial(server.raw, "POST", "/api/v1/previews")
        report(
            "the first preview, which reads the catalog",
            milliseconds(lambda: preview({"formula": {"rules": rules}})),
            "ms",
        )
        server.call("POST", "/api/v1/formulas", {"formula": {"rules": rules}, "base_version": 1})
        report("publish to every board in Redis", server.wait_for_boards(), "s")

        drafts = [{signal: rng.randint(1, 100) / 100 for signal in LIVE} for _ in range(100)]
        bodies = [json.dumps({"formula": {"weights": draft, "rules": rules}}).encode() for draft in drafts]
        ours = [milliseconds(partial(preview, body)) for body in bodies]
        theirs = [milliseconds(partial(duck.movements, draft)) for draft in drafts]
        agreed = 0
        for body, draft in zip(bodies, drafts, strict=True):
            rows = json.loads(preview(body))["movements"]
            agreed += [(it["product_id"], it["rank"], it["previous_rank"]) for it in rows] == duck.movements(draft)
        report("weight change", median(ours), "ms", f"p95 {percentile(ours, 0.95):.3g} ms")
        note = f"{median(theirs) / median(ours):.1f} times ours; identical in {agreed} of {len(drafts)}"
        report("  DuckDB", median(theirs), "ms", note)

        def with_factor(factor: float) -> bytes:
            return preview({"formula": {"rules": [*rules[:7], rules[7] | {"factor": factor}, *rules[8:]]}})

        report("a boost's factor changes", median(milliseconds(partial(with_factor, 2 + it)) for it in range(9)), "ms")
        report(
            "the Rules tab, drawn by the server",
            median(milliseconds(lambda: server.raw("GET", "/rules")) for _ in range(5)),
            "ms",
        )
        rises = [{"formula": {"rank_by": "rise", "weights": draft}} for draft in drafts[:21]]
        first, *others = (milliseconds(partial(preview, body)) for body in rises)
        report("a weight change under Rising", median(others), "ms", f"the first {first:.3g} ms")

        page = server.call("GET", "/api/v1/rankings")
        key, leader = f"ranking:all:{page['date'].replace('-', '')}", page["items"][1]["product_id"]
        server.call("PUT", "/api/v1/products", [{"product_id": leader, "brand": rules[15]["where"]["brand"][0]}])
        report(
            "a changed brand reaches an exclusion in Redis", wait_for(lambda: redis.zscore(key, leader) is None), "s"
        )
        report("server, peak memory", server.megabytes(), "MB")


if __name__ == "__main__":
    main()
