"""What a shop of each size takes: disk, memory and time to start. Name others, such as 10000000x30."""

import random
import sys
import time

from harness import generated, heading, median, milliseconds, redis_server, report, serve


def run(products: int, days: int) -> None:
    heading(f"Sizing: {products:,} generated products, {days} days")
    with generated(products, days, random.randrange(1, 10_000)) as data, redis_server() as redis:
        report("store on disk", sum(path.stat().st_size for path in data.iterdir()) / 1e6, "MB")
        start = time.perf_counter()
        with serve(data, "--redis-url", redis.url) as server:
            server.raw("GET", "/api/v1/rankings")
            report("start to first ranking", time.perf_counter() - start, "s")
            server.wait_for_boards()
            report("start to every board in Redis", time.perf_counter() - start, "s")
            drafts = [{"formula": {"weights": {"view": random.random()}}} for _ in range(30)]
            times = [milliseconds(lambda: server.raw("POST", "/api/v1/previews", it)) for it in drafts]  # noqa: B023
            report("weight change", median(times), "ms")
            report("server memory at its peak", server.megabytes(), "MB")
            report("Redis memory", redis.run("INFO", "memory")["used_memory"] / 1e6, "MB")


if __name__ == "__main__":
    for size in sys.argv[1:] or ["100000x30", "100000x365", "1000000x30"]:
        run(*map(int, size.split("x")))
