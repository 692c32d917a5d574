"""Segment boards and experiments: memory against its forecast, slider moves, lag, and what they cost ingest."""

import datetime
import random
import sys
import time
from pathlib import Path

from harness import Redis, Server, generated, heading, median, milliseconds, redis_server, report, serve, wait_for
from load import ingest_rate, product_ids, steady_ingest

PRODUCTS = 100_000
NO_SEGMENTS: dict[str, object] = {"periods": []}


def choose(server: Server, plan: dict[str, object]) -> None:
    """Applies a plan, and waits until Redis has its keys."""
    server.call("PUT", "/api/v1/segments", plan)

    def is_written() -> bool:
        found = server.call("GET", "/api/v1/segments")
        return bool(found["redis"] and found["redis"]["keys"] == found["forecast"]["keys"])

    wait_for(is_written)


def data_bytes(redis: Redis) -> int:
    """All that Redis has allocated, apart from its clients' buffers."""
    memory = redis.run("INFO", "memory")
    return int(memory["used_memory"] - memory["mem_clients_normal"])


def clear(server: Server, redis: Redis) -> None:
    choose(server, NO_SEGMENTS)
    wait_for(lambda: not redis.keys("ranking:*{*") and redis.run("INFO", "memory")["lazyfree_pending_objects"] == 0)


def memory(server: Server, redis: Redis) -> None:
    redis.run("CONFIG", "SET", "slowlog-log-slower-than", 1000, "slowlog-max-len", 10_000)
    slowest = 1.0
    for depth in [100, 1000]:
        clear(server, redis)
        redis.run("SLOWLOG RESET")
        before = data_bytes(redis)
        choose(server, {"depth": depth})
        slowest = max(slowest, *(entry[2] / 1000 for entry in redis.run("SLOWLOG", "GET", 10_000)), 0)
        found = server.call("GET", "/api/v1/segments")
        forecast = found["forecast"]
        sizes = f"{forecast['keys']:,} keys: {forecast['audiences']} audiences, {forecast['categories']} categories"
        report(f"depth {depth}: forecast", forecast["bytes"] / 1e6, "MB", sizes)
        for what, size in [("MEMORY USAGE", found["redis"]["bytes"]), ("used_memory", data_bytes(redis) - before)]:
            report(f"  {what}", size / 1e6, "MB", f"the forecast is off by {forecast['bytes'] / size - 1:+.1%}")
    report("slowest Redis command while they were written", slowest, "ms", "" if slowest > 1 else "or less")
    clear(server, redis)
    choose(server, {})


def slider(server: Server) -> None:
    category = server.call("GET", "/api/v1/rankings")["items"][0]["category"]
    audience = {"gender": "female", "age": "20s"}
    segments: dict[str, dict[str, str]] = {
        "all": {},
        "a category": {"category": category},
        "a gender and age band": audience,
        "all three": {"category": category} | audience,
    }
    times: dict[str, list[float]] = {name: [] for name in segments}
    for _ in range(300):
        for name, segment in segments.items():
            request = {"formula": {"weights": {"view": random.randint(1, 1000) / 1000}}, "top": 20, **segment}
            times[name].append(milliseconds(lambda: server.raw("POST", "/api/v1/previews", request)))  # noqa: B023
    for name, taken in times.items():
        report(f"slider move in {name}", median(taken), "ms", f"{median(taken) / median(times['all']):.2f} of all's")


def lag(server: Server, redis: Redis, data: Path) -> None:
    """Times an order from its acknowledgement to a segment's sorted set, while every segment changes."""
    waits = []
    with steady_ingest(server, data, 20_000, 200):
        time.sleep(5)
        for number in range(1, 9):
            product, now = f"probe-{number}", datetime.datetime.now(datetime.UTC)
            order = {"type": "order", "product_id": product, "timestamp": now.isoformat(), "price": 1e6}
            server.raw("POST", "/api/v1/events", [order | {"gender": "other", "age": 65}] * 2000)
            key = f"ranking:all:{now:%Y%m%d}:{{other:60s}}"
            waits.append(wait_for(lambda: redis.zscore(key, product)))  # noqa: B023
            time.sleep(random.random())
    report("acknowledged to a segment's set at 20,000 events a second, worst", max(waits), "s", "of 8")


def ingest(seed: int, seconds: int) -> None:
    """Each case has a store of its own, since a fuller day is slower to mirror."""
    arms = [{"name": mode, "formula": {"mode": mode}, "weight": 500} for mode in ["log", "linear"]]
    rates: list[float] = []
    for name in ["no segment boards", "segment boards", "segment boards and an experiment"]:
        with generated(PRODUCTS, 30, seed) as data, redis_server() as redis:
            product_ids(data)
            with serve(data, "--redis-url", redis.url) as server:
                if "experiment" in name:
                    server.call("POST", "/api/v1/experiments", {"name": "bench", "metric": "revenue", "arms": arms})
                server.wait_for_boards()
                choose(server, {} if rates else NO_SEGMENTS)
                rates.append(ingest_rate(server, data, seconds))
                report(f"ingest with {name}", rates[-1], "a second", f"{rates[-1] / rates[0]:.2f} of the first")


def main(seed: int, seconds: int) -> None:
    heading(f"Segments: 3 genders, 6 age bands, 30 categories, {PRODUCTS:,} generated products, seed {seed}")
    with generated(PRODUCTS, 30, seed) as data, redis_server() as redis:
        product_ids(data)
        with serve(data, "--redis-url", redis.url) as server:
            server.wait_for_boards()
            memory(server, redis)
            slider(server)
            lag(server, redis, data)
    ingest(seed, seconds)


if __name__ == "__main__":
    main(random.randrange(1, 10_000), int(sys.argv[1]) if sys.argv[1:] else 30)
