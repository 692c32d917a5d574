"""What gathers while a server runs: event ids, an experiment's users, and product ids that come once."""

import argparse
import datetime
import random
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from harness import Server, generated, heading, milliseconds, redis_server, report, serve
from load import accepted, ingest_rate, product_ids

PRODUCTS, BATCH, SENDERS = 100_000, 1000, 8


def send(server: Server, count: int, event: Callable[[int], str]) -> float:
    """Seconds to store `count` events, each given by its fields in JSON, and written beforehand."""
    now = datetime.datetime.now(datetime.UTC).isoformat()

    def batch(first: int) -> bytes:
        events = (f'{{"timestamp":"{now}",{event(number)}}}' for number in range(first, first + BATCH))
        return f"[{','.join(events)}]".encode()

    def post(some: list[bytes]) -> None:
        own = server.another()
        for body in some:
            own.raw("POST", "/api/v1/events", body)

    batches = [batch(first) for first in range(0, count, BATCH)]
    with ThreadPoolExecutor(SENDERS) as pool:
        return milliseconds(lambda: list(pool.map(post, [batches[it::SENDERS] for it in range(SENDERS)]))) / 1000


def event_ids(millions: int, minutes: int, seed: int) -> None:
    heading(f"Ingest as event ids gather: {PRODUCTS:,} generated products, seed {seed}")
    with (
        generated(PRODUCTS, 30, seed) as data,
        redis_server() as redis,
        serve(data, "--redis-url", redis.url) as server,
    ):
        for _ in range(minutes):
            if accepted(server) >= millions * 10**6:
                break
            rate = ingest_rate(server, data, 60)
            memory = f"{server.megabytes(peak=False):,.0f} MB"
            report(f"the minute up to {accepted(server) / 1e6:.0f} million ids", rate, "a second", memory)


def experiment(seed: int) -> None:
    events, users = 4_000_000, 1_400_000
    heading(f"An experiment: {events:,} generated events of {users:,} users, sent at full speed, seed {seed}")
    with (
        generated(PRODUCTS, 30, seed) as data,
        redis_server() as redis,
        serve(data, "--redis-url", redis.url) as server,
    ):
        ids, kinds = product_ids(data).read_text().split(), ["impression"] * 7 + ["click"] * 2 + ["order"]
        arms = [{"name": f"arm-{it}", "formula": {"carry": it / 7}, "weight": 500} for it in range(2)]
        server.call("POST", "/api/v1/experiments", {"name": "large", "metric": "conversion", "arms": arms})
        server.wait_for_boards()

        def event(_: int) -> str:
            kind, product, user = random.choice(kinds), random.choice(ids), random.randrange(users)
            return f'"type":"{kind}","product_id":"{product}","user_id":"u{user}","price":20'

        report("ingest", send(server, events, event), "s")
        start = time.perf_counter()
        counted = server.call("GET", "/api/v1/experiments/large")["results"]["users"]
        report("from the last event to the results", time.perf_counter() - start, "s", f"{counted:,} users")
        report("server, peak memory", server.megabytes(), "MB")


def one_off_ids(seed: int) -> None:
    events = 8_000_000
    heading(f"{events:,} views, each of a new product id: {PRODUCTS:,} generated products, seed {seed}")
    with (
        generated(PRODUCTS, 30, seed) as data,
        redis_server() as redis,
        serve(data, "--redis-url", redis.url) as server,
    ):
        server.wait_for_boards()
        send(server, events, lambda _: f'"type":"view","product_id":"{random.getrandbits(128):032x}"')
        report("accepted", accepted(server), "events")
        report("from the last event to every board", server.wait_for_boards(), "s")
        report("server, peak memory", server.megabytes(), "MB")
        assert server.call("GET", "/api/v1/status")["new_products_warning"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["experiment", "products", "ids"])
    parser.add_argument("--million-ids", type=int, default=300, help="each million takes about 110 MB of disk")
    parser.add_argument("--minutes", type=int, default=6, help="ends it sooner, on a slow machine")
    arguments, seed = parser.parse_args(), random.randrange(1, 10_000)
    parts: dict[str, Callable[[int], None]] = {
        "experiment": experiment,
        "products": one_off_ids,
        "ids": lambda seed: event_ids(arguments.million_ids, arguments.minutes, seed),
    }
    for name in arguments.parts:
        parts[name](seed)


if __name__ == "__main__":
    main()
