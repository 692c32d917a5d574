"""As many rankings and arms as are permitted, while events arrive: with whole boards, and with their tops."""

import datetime
import random
import time
from functools import partial
from pathlib import Path

from harness import Redis, Server, generated, heading, redis_server, report, serve, wait_for
from load import steady_ingest

PRODUCTS = 400_000
NAMES = ["all", *(f"shelf-{number}" for number in range(15))]


def run(server: Server, data: Path, redis: Redis) -> None:
    now = datetime.datetime.now(datetime.UTC)
    key, formulas = f"ranking:shelf-9:{now:%Y%m%d}", "/api/v1/formulas?ranking=shelf-9"
    report("to every board", server.wait_for_boards(), "s")
    with steady_ingest(server, data, 2000, 120):
        time.sleep(10)
        waits = []
        for _ in range(8):
            product = f"new-{random.random()}"
            order = {"type": "order", "product_id": product, "price": 10**9, "timestamp": now.isoformat()}
            server.call("POST", "/api/v1/events", [order] * 500)
            waits.append(wait_for(partial(redis.zscore, key, product)))
        report("acknowledged to Redis, the worst of 8", max(waits), "s")
        before = redis.zscore(key, product)
        formula = {"weights": {"order": 1 + random.random()}}
        body = {"ranking": "shelf-9", "formula": formula, "base_version": server.call("GET", formulas)["live"]}
        server.call("POST", "/api/v1/formulas", body)
        report("publish to the day board", wait_for(lambda: redis.zscore(key, product) != before), "s")
        report("the board furthest behind", server.call("GET", "/api/v1/status")["lag_seconds"], "s")
    server.wait_for_boards()
    report("Redis memory", redis.run("INFO", "memory")["used_memory"] / 1e6, "MB")
    report("server, peak memory", server.megabytes(), "MB")


def main() -> None:
    seed = random.randrange(1, 10_000)
    for plan in [{}, {"periods": ["day"], "depth": 1000}]:
        heading(f"16 rankings and 5 arms keeping {plan or 'everything'}: {PRODUCTS:,} generated products, seed {seed}")
        with generated(PRODUCTS, 30, seed) as data, redis_server() as redis:
            with serve(data, "--role", "lab") as server:
                for number, name in enumerate(NAMES):
                    body = {"ranking": name, "formula": {"carry": number / 20}, "base_version": int(name == "all")}
                    server.call("POST", "/api/v1/formulas", body)
                    server.call("PUT", f"/api/v1/boards?ranking={name}", plan)
                arms = [{"name": f"arm-{it}", "formula": {"carry": it / 7}, "weight": 200} for it in range(5)]
                server.call("POST", "/api/v1/experiments", {"name": "many", "metric": "conversion", "arms": arms})
            with serve(data, "--redis-url", redis.url) as server:
                run(server, data, redis)


if __name__ == "__main__":
    main()
