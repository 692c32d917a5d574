"""Ingest, the ranking API and publishing, each beside its peer. `soak` runs only when it is named."""

import datetime
import random
import sqlite3
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import (
    Redis,
    Server,
    generated,
    heading,
    median,
    milliseconds,
    percentile,
    redis_server,
    report,
    serve,
    wait_for,
)
from load import accepted, ingest_rate, product_ids, redis_rate, steady_ingest, wrk, wrk_command


def today_key() -> str:
    return f"ranking:all:{datetime.datetime.now(datetime.UTC):%Y%m%d}"


def upsert_rate(data: Path) -> float:
    """Events a second for the usual build: an id row and an upsert, in one synced commit each."""
    db = sqlite3.connect(data / "peer.sqlite")
    db.executescript("""
        PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
        CREATE TABLE handled (id TEXT PRIMARY KEY);
        CREATE TABLE metrics (product INT, day TEXT, views INT, PRIMARY KEY (product, day))""")
    start, count = time.perf_counter(), 0
    while time.perf_counter() - start < 5:
        with db:
            db.execute("INSERT INTO handled VALUES (?)", [uuid.uuid4().hex])
            upsert = "INSERT INTO metrics VALUES (?, 'today', 1) ON CONFLICT DO UPDATE SET views = views + 1"
            db.execute(upsert, [random.randrange(100_000)])
        count += 1
    return count / (time.perf_counter() - start)


def ingest(seed: int) -> None:
    heading(f"Ingest and reads: 100,000 generated products, 30 days, seed {seed}")
    with generated(100_000, 30, seed) as data, redis_server() as redis, serve(data, "--redis-url", redis.url) as server:
        server.wait_for_boards()
        page = wrk(wrk_command(server, "/api/v1/rankings", 50, 10))
        report("top-20 page with details", page.requests_per_second, "a second", f"p99 {page.p99_milliseconds:.2f} ms")
        bare = redis_rate(redis, "ZREVRANGE", today_key(), "0", "19")
        report("  bare ZREVRANGE", bare, "a second", f"ours is {page.requests_per_second / bare:.2f} times this")

        ours = ingest_rate(server, data, 60)
        report("durable, deduplicated ingest for 60 s", ours, "a second")
        server.wait_for_boards()
        for peer, rate in [
            ("SQLite upsert for each event", upsert_rate(data)),
            ("ZINCRBY", redis_rate(redis, "ZINCRBY", "peer", "1", "__rand_int__")),
        ]:
            report(f"  {peer}", rate, "a second", f"ours is {ours / rate:.1f} times this")


def freshness(server: Server, redis: Redis) -> None:
    """Times single events from their acknowledgement to Redis and to the API's top page."""
    to_redis, to_api = [], []
    for number in range(1, 21):
        product, now = f"probe-{number}", datetime.datetime.now(datetime.UTC).isoformat()
        order = {"type": "order", "product_id": product, "timestamp": now, "price": 1e6}
        server.raw("GET", "/api/v1/rankings")
        server.raw("POST", "/api/v1/events", [order] * (20_000 + number))
        in_redis = wait_for(lambda: redis.zscore(today_key(), product))  # noqa: B023
        to_redis.append(in_redis)
        to_api.append(in_redis + wait_for(lambda: f'"{product}"'.encode() in server.raw("GET", "/api/v1/rankings")))  # noqa: B023
        time.sleep(random.random())
    report("acknowledged to Redis, worst of 20", max(to_redis), "s", f"median {median(to_redis):.2f} s")
    report("acknowledged to the API, worst of 20", max(to_api), "s", f"median {median(to_api):.2f} s")


def drag(server: Server, seconds: float) -> list[float]:
    """One person on a slider: a new weight 30 times a second, or when the last answer comes."""
    times: list[float] = []
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        request = {"formula": {"weights": {"view": random.randint(1, 1000) / 1000}}, "top": 20}
        times.append(milliseconds(lambda: server.raw("POST", "/api/v1/previews", request)))  # noqa: B023
        time.sleep(max(0, 1 / 30 - times[-1] / 1000))
    return times


def storefront(server: Server, seconds: float) -> float:
    """The p99 of 500 page requests a second."""
    times: list[float] = []
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        times.append(milliseconds(lambda: server.raw("GET", "/api/v1/rankings")))
        time.sleep(0.002)
    return percentile(times, 0.99)


def at_scale(seed: int, products: int = 1_000_000) -> None:
    heading(f"Publishing and a busy Lab: {products:,} generated products, 30 days, seed {seed}")
    with generated(products, 30, seed) as data, redis_server() as redis:
        product_ids(data)
        with serve(data, "--redis-url", redis.url) as server:
            server.wait_for_boards()
            redis.run("CONFIG", "SET", "slowlog-log-slower-than", 1000, "slowlog-max-len", 10_000)
            before, start = redis.zrevrange(today_key(), 0, 0, withscores=True), time.perf_counter()
            server.call("POST", "/api/v1/formulas", {"formula": {"mode": "linear", "carry": 0.5}, "base_version": 1})
            wait_for(lambda: redis.zrevrange(today_key(), 0, 0, withscores=True) != before)
            report(
                "publish to the day board", time.perf_counter() - start, "s", f"{redis.zcard(today_key()):,} members"
            )
            server.wait_for_boards()
            report("publish to every board", time.perf_counter() - start, "s")
            slow = [entry[2] / 1000 for entry in redis.run("SLOWLOG", "GET", 10_000)]
            report("slowest Redis command meanwhile", max(slow, default=1), "ms", "" if slow else "or less")
            server.call("POST", "/api/v1/formulas", {"formula": {}, "base_version": 2})
            server.wait_for_boards()

            with steady_ingest(server, data, 20_000, 300), ThreadPoolExecutor(20) as people:
                wait_for(lambda: accepted(server) > 50_000)
                before_count, start = accepted(server), time.perf_counter()
                calm = storefront(server, 15)
                rate = (accepted(server) - before_count) / (time.perf_counter() - start)
                report("with ingest running", rate, "a second")
                freshness(server, redis)
                drags = [people.submit(drag, server.another(), 15) for _ in range(20)]
                busy = storefront(server, 15)
                report(
                    "20 people dragging: the worst person's p95",
                    max(percentile(it.result(), 0.95) for it in drags),
                    "ms",
                )
                report(
                    "the ranking API's p99 meanwhile",
                    busy,
                    "ms",
                    f"{busy / calm:.1f} times the {calm:.2f} ms without them",
                )
            report("server memory at its peak, without Redis", server.megabytes(), "MB")


def soak(seed: int) -> None:
    heading(f"Ten minutes of ingest: 1,000,000 generated products, 30 days, seed {seed}")
    with generated(1_000_000, 30, seed) as data:
        product_ids(data)
        with serve(data) as server, steady_ingest(server, data, 20_000, 660):
            for minute in range(1, 11):
                drag(server, 5)
                # Frames come and go by the hundred megabytes, so one reading says little.
                readings = []
                for _ in range(55):
                    storefront(server, 1)
                    readings.append(server.megabytes(peak=False))
                report(f"memory in minute {minute}", median(readings), "MB", f"{accepted(server):,} events")
            report("at its peak", server.megabytes(), "MB")


if __name__ == "__main__":
    for name in sys.argv[1:] or ["ingest", "at_scale"]:
        {"ingest": ingest, "at_scale": at_scale, "soak": soak}[name](random.randrange(1, 10_000))
