"""A weight change on products in families, with the shop's own signals, beside DuckDB giving the same answer."""

import argparse
import datetime
import json
import random
from functools import partial

import duckdb

from harness import folder, heading, lab, median, milliseconds, percentile, redis_server, report, serve

OWN = [f"signal-{number}" for number in range(8)]
SIGNALS = ["view", "like", "cart", "order", *OWN]
LIVE = dict.fromkeys(SIGNALS, 0.0) | {"view": 0.1, "like": 0.2, "cart": 0.3, "order": 0.7}
SIZES = 5
Weights = dict[str, float]


def movements(duck: duckdb.DuckDBPyConnection, draft: Weights) -> list[tuple[str, int | None, int | None]]:
    """The draft's top 100 and the live top's dropouts, from totals that are already folded and rolled up."""

    def score(weights: Weights) -> str:
        return " + ".join(f'{weight}::DOUBLE * "{signal}"' for signal, weight in weights.items() if weight)

    def ranks(side: str) -> str:
        order = f"round({side}, (11 - floor(log10({side})))::INT) DESC, id DESC"
        lowest = f"(SELECT min({side}) * (1 - 1e-11) FROM listed WHERE {side} > 0)"
        return f"SELECT id, row_number() OVER (ORDER BY {order}) AS rank FROM scores WHERE {side} >= {lowest}"

    rows = duck.execute(f"""
        WITH scores AS NOT MATERIALIZED (SELECT id, {score(draft)} AS draft, {score(LIVE)} AS live FROM frame),
        listed AS MATERIALIZED (
            (FROM scores ORDER BY draft DESC, id DESC LIMIT 100)
            UNION (FROM scores ORDER BY live DESC, id DESC LIMIT 100))
        SELECT id, new.rank, old.rank FROM listed
        LEFT JOIN ({ranks("draft")}) new USING (id) LEFT JOIN ({ranks("live")}) old USING (id)
        ORDER BY CASE WHEN new.rank <= 100 THEN new.rank ELSE 100 + old.rank END""").fetchall()
    return [(f"F{family}", rank, previous) for family, rank, previous in rows]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--products", type=int, default=1_000_000)
    products, seed = parser.parse_args().products, random.randrange(1 << 20)
    families, today = products // SIZES, datetime.datetime.now(datetime.UTC).date()
    heading(f"Families: {products:,} products in {families:,} families, 8 signals of the shop's own, seed {seed}")
    with folder() as data, folder() as files, duckdb.connect() as duck, redis_server() as redis:
        duck.execute("SET enable_progress_bar = false")
        duck.execute(f"CREATE MACRO draw(i, k) AS hash(({seed}::BIGINT << 40) + i * 8 + k) % 1000000007 / 1000000007")
        kinds = ["view"] * 28 + ["like", "like", "cart", "cart", "order", "order", *OWN]
        # Family ids have seven digits, so their order as numbers is that of their bytes.
        duck.execute(f"""
            CREATE TABLE events AS SELECT (DATE '{today}' - (i % 30)::INT)::TIMESTAMP AS timestamp,
                {kinds}[1 + floor(draw(i, 1) * {len(kinds)})::INT] AS type, 100 AS price,
                1000000 + floor(pow({families}, draw(i, 2)))::BIGINT * 7368787 % {families} AS family,
                floor(draw(i, 3) * {SIZES})::INT AS size
            FROM range({12 * products}) AS numbers(i)""")
        duck.execute(f"""
            COPY (SELECT timestamp, type, 'F' || family || '-' || size AS product_id, price FROM events)
            TO '{files}/events.csv'""")
        duck.execute(f"""
            COPY (SELECT 'F' || (1000000 + n // {SIZES}) AS parent_id, parent_id || '-' || n % {SIZES} AS product_id
                  FROM range({products}) AS numbers(n)) TO '{files}/catalog.csv'""")
        factor = f"pow(0.1, DATE '{today}' - timestamp::DATE) * if(type = 'order', 2, 1)"
        sums = [f"coalesce(sum({factor}) FILTER (type = '{signal}'), 0) AS \"{signal}\"" for signal in SIGNALS]
        duck.execute(f"CREATE TABLE frame AS SELECT family AS id, {', '.join(sums)} FROM events GROUP BY family")
        duck.execute("DROP TABLE events")

        with serve(data, "--redis-url", redis.url) as server:
            server.call("PUT", "/api/v1/shop", {"signals": OWN})
        lab(data, "import", files / "catalog.csv", files / "events.csv")
        with serve(data, "--redis-url", redis.url) as server:
            server.wait_for_boards()
            drafts = [
                {signal: random.randint(-300 if signal in OWN else 50, 1000) / 1000 for signal in SIGNALS}
                for _ in range(101)
            ]
            bodies = [json.dumps({"formula": {"weights": draft}}).encode() for draft in drafts]
            first, *ours = (milliseconds(partial(server.raw, "POST", "/api/v1/previews", body)) for body in bodies)
            theirs = [milliseconds(partial(movements, duck, draft)) for draft in drafts]
            agreed = 0
            for body, draft in zip(bodies, drafts, strict=True):
                rows = server.call("POST", "/api/v1/previews", body)["movements"]
                agreed += [(it["product_id"], it["rank"], it["previous_rank"]) for it in rows] == movements(duck, draft)
            report("weight change", median(ours), "ms", f"p95 {percentile(ours, 0.95):.3g} ms")
            note = f"{median(theirs) / median(ours):.1f} times ours; identical in {agreed} of {len(drafts)}"
            report("  DuckDB", median(theirs), "ms", note)
            report("the first, which folds and rolls up", first, "ms")
            report("server, peak memory", server.megabytes(), "MB")


if __name__ == "__main__":
    main()
