"""A store that changes: stock updates, daily imports of one catalog, and voids."""

import csv
import datetime
import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import (
    Server,
    folder,
    generated,
    heading,
    lab,
    median,
    milliseconds,
    redis_server,
    report,
    serve,
    wait_for,
)
from load import accepted, ingest_rate, product_ids, wrk, wrk_command


def set_stock(server: Server, product: str, available: bool) -> None:
    server.raw("PUT", "/api/v1/products", [{"product_id": product, "available": available}])


def update_stock(server: Server, products: list[str], seconds: float) -> float:
    """Tries for 100 updates a second, each of which sells a product out. Returns the rate that it reached."""
    start, count = time.perf_counter(), 0
    while time.perf_counter() - start < seconds:
        set_stock(server, products[count], False)
        count += 1
        time.sleep(max(0, start + count / 100 - time.perf_counter()))
    return count / seconds


def stock(seed: int) -> None:
    heading(f"Stock updates: 100,000 generated products, 30 days, seed {seed}")
    with generated(100_000, 30, seed) as data, redis_server() as redis, serve(data, "--redis-url", redis.url) as server:
        products = random.sample(product_ids(data).read_text().split(), 2000)
        server.wait_for_boards()
        reads = wrk_command(server, "/api/v1/rankings", 50, 8)
        report("top-20 page", wrk(reads).requests_per_second, "a second")
        with ThreadPoolExecutor(1) as shop:
            updates = shop.submit(update_stock, server.another(), products, 8)
            report(
                "  with stock updates", wrk(reads).requests_per_second, "a second", f"{updates.result():.0f} a second"
            )

        def sell_out_the_first() -> float:
            first = server.call("GET", "/api/v1/rankings")["items"][0]["product_id"]
            set_stock(server, first, False)
            return wait_for(lambda: server.call("GET", "/api/v1/rankings")["items"][0]["product_id"] != first)

        report("sold out to gone from the page, worst of 10", 1000 * max(sell_out_the_first() for _ in range(10)), "ms")


def import_catalog(data: Path, day: int) -> None:
    """The same 100,000 products each day, of which one in a hundred has a new price."""
    with (data / "catalog.csv").open("w") as file:
        rows = csv.writer(file)
        rows.writerow(["product_id", "name", "category", "price"])
        for number in range(100_000):
            price = 10 + number % 977 + (day + number) // 100 % 2
            rows.writerow([f"p{number}", f"Generated product {number}", f"Category {number % 30}", price])
    lab(data, "import", data / "catalog.csv")


def imports(_: int) -> None:
    heading("Daily imports of a generated catalog of 100,000 products")
    with folder() as data:
        (data / "views.csv").write_text("date,product_id,views\n2026-04-10,p1,5\n")
        lab(data, "import", data / "views.csv")
        for day in range(1, 61):
            import_catalog(data, day)
            if day in (1, 60):
                size = sum(path.stat().st_size for path in data.glob("store.*")) / 1e6
                times = [milliseconds(lambda: lab(data, "rank")) for _ in range(5)]
                report(f"`rank` after import {day}", median(times), "ms", f"the store is {size:.1f} MB")


def voids(seed: int) -> None:
    heading(f"Voids: 100,000 generated products and 20 seconds of ingest, seed {seed}")
    with generated(100_000, 2, seed) as data, serve(data) as server:
        since = (datetime.datetime.now(datetime.UTC) - datetime.timedelta(hours=1)).isoformat()
        ingest_rate(server, data, 20)
        report("raw events", accepted(server), "")

        def void(user: int) -> None:
            server.call("POST", "/api/v1/voids", {"user_id": f"u{user}", "from": since})
            wait_for(lambda: all(it.get("progress", 1) == 1 for it in server.call("GET", "/api/v1/voids")))

        report("one shopper voided, straight after the flood", milliseconds(lambda: void(1)), "ms")
        time.sleep(100)
        report("the same, 100 seconds later", median(milliseconds(lambda: void(it)) for it in range(2, 5)), "ms")  # noqa: B023


if __name__ == "__main__":
    for name in sys.argv[1:] or ["stock", "imports", "voids"]:
        {"stock": stock, "imports": imports, "voids": voids}[name](random.randrange(1, 10_000))
