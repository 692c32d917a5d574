"""The ranking API off its top page, while events arrive, each against the top page's rate in the same run."""

import argparse
import datetime
import random
import subprocess
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from urllib.parse import urlencode

from harness import Server, heading, redis_server, report, running, serve
from load import Load, among, product_ids, redis_rate, steady_ingest, wrk
from merchandising import detailed, twenty_rules

SECONDS = 8
PAGE = "/api/v1/rankings"
GENDERS, AGES = ["female", "male", "other"], ["10s", "20s", "30s", "40s", "50s", "60s"]


@contextmanager
def stock_updates(server: Server, ids: list[str]) -> Iterator[None]:
    """About 100 a second."""
    stop = threading.Event()

    def update() -> None:
        while not stop.wait(0.007):
            server.raw(
                "PUT", "/api/v1/products", [{"product_id": random.choice(ids), "available": random.random() < 0.5}]
            )

    thread = threading.Thread(target=update)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--products", type=int, default=1_000_000)
    parser.add_argument("--rules", action="store_true", help="publish 20 rules first")
    parser.add_argument("--memory", type=int, help="the server's limit, in MB")
    arguments, seed = parser.parse_args(), random.randrange(1, 10_000)
    heading(f"Off the top page: {arguments.products:,} generated products, 2,000 events a second, seed {seed}")
    with detailed(arguments.products, seed) as (data, db), redis_server() as redis:
        ids = random.sample(product_ids(data).read_text().split(), 50_000)
        categories = [row[0] for row in db.execute("SELECT DISTINCT category FROM frame").fetchall()]
        rules = twenty_rules(db, random.Random(seed)) if arguments.rules else []
        audiences = [{"gender": gender, "age": age} for gender in GENDERS for age in AGES]
        today = datetime.datetime.now(datetime.UTC).date()
        limit = ["--memory", arguments.memory] if arguments.memory else []
        with serve(data, "--redis-url", redis.url, *limit) as server:
            server.call("POST", "/api/v1/formulas", {"formula": {"rules": rules}, "base_version": 1})
            server.wait_for_boards()

            def load(paths: Iterable[str], warming: int = 2) -> Load:
                listed = list(paths)
                wrk(among(server, data / "paths.txt", listed, 32, warming))
                return wrk(among(server, data / "paths.txt", listed, 32, SECONDS))

            with steady_ingest(server, data, 2000, 600):
                top = load([PAGE])
                report("the top page", top.requests_per_second, "a second", f"p99 {top.p99_milliseconds:.3g} ms")

                def compare(what: str, found: Load, base: float = top.requests_per_second) -> float:
                    report(what, found.requests_per_second, "a second", f"{found.requests_per_second / base:.2f} of it")
                    return found.requests_per_second

                segments = [{"category": name} | audience for name in categories for audience in audiences]
                pages = (f"{PAGE}?{urlencode(it | {'page': page})}" for it in segments for page in range(1, 6))
                compare("pages 1 to 5 of each category and audience, after 30 s", load(pages, 30))
                compare(
                    "one product's rank in an audience",
                    load(f"{PAGE}/{it}?{urlencode(random.choice(audiences))}" for it in ids),
                )
                compare(
                    "one product's rank on a past date",
                    load(f"{PAGE}/{it}?date={today - datetime.timedelta(7)}" for it in ids),
                )
                compare("pages 1 to 5,000", load(f"{PAGE}?page={page}" for page in range(1, 5001)))
                bare = redis_rate(redis, "ZREVRANGE", f"ranking:all:{today:%Y%m%d}", "5000", "5999", requests=10_000)
                compare(
                    "pages 1 to 100 of 1,000, against Redis's rate",
                    load(f"{PAGE}?size=1000&page={it}" for it in range(1, 101)),
                    bare,
                )
                shelves = [f"{PAGE}?{urlencode({'category': name})}" for name in categories]
                calm = compare("category pages", load(shelves))
                with stock_updates(server.another(), ids):
                    compare("  with stock updates, against those", load(shelves), calm)
                days = [today - datetime.timedelta(back) for back in range(30)]
                crawl = (f"{PAGE}?{urlencode(it | {'date': day})}" for it in segments for day in days)
                with running(among(server, data / "crawl.txt", crawl, 200, 2 * SECONDS), stdout=subprocess.DEVNULL):
                    time.sleep(2)
                    report("the top page's p99 while 200 connections crawl", load([PAGE]).p99_milliseconds, "ms")
            report("server, peak memory", server.megabytes(), "MB")


if __name__ == "__main__":
    main()
