"""A filtered top 20 and a rerank of 1,000 ids, uncached, beside DuckDB and, if it is installed, OpenSearch."""

import argparse
import json
import random
import shutil
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

import duckdb

from harness import Server, folder, heading, redis_server, report, serve
from load import among, wrk
from merchandising import BRANDS, detailed, score_sql
from opensearch import opensearch

CLIENTS = 8
SECONDS = 10
Query = dict[str, Any]
# A path, and the body of a POST.
Request = tuple[str, Query | None]


@dataclass
class Service:
    """Answers over HTTP. Its rate is taken by wrk, since Python could not ask fast enough."""

    server: Server
    request: Callable[[Query], Request]
    ids: Callable[[Any], list[str]]

    def ask(self, query: Query) -> list[str]:
        path, body = self.request(query)
        return self.ids(self.server.another().call("POST" if body else "GET", path, body))

    def rate(self, queries: list[Query]) -> float:
        lines = [f"{path}\t{json.dumps(body)}" if body else path for path, body in map(self.request, queries)]
        with folder() as home:
            wrk(among(self.server, home / "requests.txt", lines, CLIENTS, 2 * SECONDS))
            return wrk(among(self.server, home / "requests.txt", lines, CLIENTS, SECONDS)).requests_per_second


def our_request(query: Query) -> Request:
    return ("/api/v1/rerank", query) if "product_ids" in query else (f"/api/v1/rankings?{urlencode(query)}", None)


def search_request(query: Query) -> Request:
    if "product_ids" in query:
        size, filters = 1000, [{"terms": {"id": query["product_ids"]}}]
    else:
        price = {"gte": query["min_price"], "lte": query["max_price"]}
        size, filters = 20, [{"term": {"brand": query["brand"]}}, {"range": {"price": price}}]
    body = {"size": size, "query": {"bool": {"filter": filters}}, "sort": [{"score": "desc"}, {"id": "desc"}]}
    path = "/products/_search?request_cache=false&filter_path=hits.hits.sort"
    return path, body | {"stored_fields": "_none_", "track_total_hits": True}


def search_ids(answer: Query) -> list[str]:
    return [str(hit["sort"][1]) for hit in answer.get("hits", {}).get("hits", [])]


@dataclass
class Duck:
    """Answers in this process."""

    db: duckdb.DuckDBPyConnection

    def ask(self, query: Query) -> list[str]:
        if "product_ids" in query:
            sql = f"SELECT id FROM scored WHERE id IN ({', '.join(query['product_ids'])}) ORDER BY score DESC, id DESC"
        else:
            where = f"brand = '{query['brand']}' AND price BETWEEN {query['min_price']} AND {query['max_price']}"
            sql = f"SELECT id, count(*) OVER () FROM scored WHERE {where} ORDER BY score DESC, id DESC LIMIT 20"
        return [str(row[0]) for row in self.db.execute(sql).fetchall()]

    def rate(self, queries: list[Query]) -> float:
        def work(client: Duck) -> int:
            end, count = time.perf_counter() + SECONDS, 0
            while time.perf_counter() < end:
                client.ask(random.choice(queries))
                count += 1
            return count

        with ThreadPoolExecutor(CLIENTS) as pool:
            return sum(pool.map(work, [Duck(self.db.cursor()) for _ in range(CLIENTS)])) / SECONDS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--products", type=int, default=1_000_000)
    products, seed = parser.parse_args().products, random.randrange(1, 10_000)
    rng = random.Random(seed)
    heading(f"Storefront reads: {products:,} generated products, {CLIENTS} clients, no page cache, seed {seed}")
    with detailed(products, seed) as (data, db), redis_server() as redis, ExitStack() as stack:
        # The peers are given finished scores, and are not asked for ranks, earlier ranks or details.
        score = score_sql({"view": 0.1, "like": 0.2, "cart": 0.3, "order": 0.7})
        db.execute(f"""
            CREATE TABLE scored AS SELECT id, brand, price, round(raw, (11 - floor(log10(raw)))::INT) AS score
            FROM (SELECT *, {score} AS raw FROM frame) WHERE raw > 0""")
        ids = [str(row[0]) for row in db.execute("SELECT id FROM scored").fetchall()]
        server = stack.enter_context(serve(data, "--redis-url", redis.url, "--cache-seconds", 0))
        server.wait_for_boards()
        ours = Service(server, our_request, lambda answer: [item["product_id"] for item in answer["items"]])
        peers: dict[str, Service | Duck] = {"DuckDB": Duck(db)}
        if shutil.which("opensearch"):
            rows = db.execute("SELECT id, brand, price, score FROM scored").fetchall()
            documents = (json.dumps(dict(zip(["id", "brand", "price", "score"], row, strict=True))) for row in rows)
            fields = {"id": "integer", "brand": "keyword", "price": "double", "score": "double"}
            engine = stack.enter_context(opensearch("products", fields, documents))
            peers["OpenSearch"] = Service(engine, search_request, search_ids)
        else:
            print("OpenSearch is left out. To add it, activate a conda environment that has it.")

        def narrowed() -> Query:
            least = rng.randint(1000, 40_000)
            brand = f"Brand {int((BRANDS + 1) ** rng.random())}"
            return {"brand": brand, "min_price": least, "max_price": least * rng.randint(2, 10)}

        for what, queries in [
            ("top 20 of a brand in a price range", [narrowed() for _ in range(20_000)]),
            ("rerank of 1,000 ids", [{"product_ids": rng.sample(ids, 1000)} for _ in range(2000)]),
        ]:
            own, expected = ours.rate(queries), [ours.ask(query) for query in queries[:50]]
            report(what, own, "a second")
            for name, peer in peers.items():
                theirs, agreed = peer.rate(queries), sum(map(list.__eq__, map(peer.ask, queries), expected))
                report(
                    f"  {name}",
                    theirs,
                    "a second",
                    f"ours is {own / theirs:.1f} times this; identical in {agreed} of 50",
                )


if __name__ == "__main__":
    main()
