"""Kafka to PostgreSQL to Redis, beside a consumer that does one upsert and one ZINCRBY an event."""

import datetime
import json
import os
import random
import shutil
import signal
import subprocess
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psycopg
from confluent_kafka import Consumer, Producer

from harness import Redis, folder, free_port, heading, redis_server, report, running, serve, wait_for

EVENTS = 1_200_000
PRODUCTS = 100_000
# The mock cluster makes topics of 4 partitions, and keeps 5 MiB of each.
TOPICS = [f"events-{number}" for number in range(12)]


@contextmanager
def postgres() -> Iterator[str]:
    """The URL of a fresh server with default, durable settings."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=Path(shutil.which("initdb") or "").parent)
    port, user = free_port(), "nobody" if os.geteuid() == 0 else None
    with folder() as home:
        if user:
            shutil.chown(home, user)
        initdb = [str(programs / "initdb"), "-D", "data", "-U", "postgres", "-A", "trust", "--no-sync"]
        subprocess.run(initdb, cwd=home, user=user, check=True, capture_output=True)
        command = [str(programs / "postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", ""]
        with running(command, cwd=home, user=user, stderr=subprocess.DEVNULL):
            url = f"postgres://postgres@127.0.0.1:{port}/postgres"
            wait_for(lambda: subprocess.run([str(programs / "pg_isready"), "-q", "-d", url]).returncode == 0)
            yield url


def fill(producer: Producer, now: str) -> None:
    for number in range(EVENTS):
        event = {
            "event_id": uuid.uuid4().hex,
            "type": "view",
            "product_id": random.randrange(PRODUCTS),
            "timestamp": now,
        }
        producer.produce(TOPICS[number % 12], json.dumps(event), partition=number // 12 % 4)
        if number % 48_000 == 0:
            producer.flush()
    producer.flush()


def usual_consumer(brokers: str, url: str, redis: Redis) -> float:
    """Events a second, over ten seconds."""
    consumer = Consumer({"bootstrap.servers": brokers, "group.id": "peer", "auto.offset.reset": "earliest"})
    consumer.subscribe(TOPICS)
    upsert = "INSERT INTO peer VALUES (%s, %s, 1) ON CONFLICT (product, day) DO UPDATE SET views = peer.views + 1"
    with psycopg.connect(url, autocommit=True) as db:
        db.execute("CREATE TABLE peer (product BIGINT, day TEXT, views BIGINT, PRIMARY KEY (product, day))")
        consumer.poll(60)
        start, count = time.perf_counter(), 0
        while time.perf_counter() - start < 10:
            for record in consumer.consume(500, 1):
                event = json.loads(record.value() or b"")
                db.execute(upsert, [event["product_id"], event["timestamp"][:10]])
                redis.zincrby("peer", 0.1, event["product_id"])
                count += 1
        rate = count / (time.perf_counter() - start)
    consumer.close()
    return rate


def main() -> None:
    heading(f"Kafka (mock cluster) to PostgreSQL to Redis: {EVENTS:,} events with ids, {PRODUCTS:,} products")
    now = datetime.datetime.now(datetime.UTC)
    producer = Producer({"test.mock.num.brokers": 1, "linger.ms": 50, "log_level": 3})
    brokers = ",".join(f"{it.host}:{it.port}" for it in producer.list_topics(timeout=10).brokers.values())
    fill(producer, now.isoformat(timespec="seconds"))
    key = f"ranking:all:{now:%Y%m%d}"

    with postgres() as url, redis_server() as redis, folder() as data, psycopg.connect(url, autocommit=True) as db:
        config = data / "kafka.toml"
        config.write_text(f"[client]\nbootstrap.servers = '{brokers}'\n" + "".join(f"[topics.{it}]\n" for it in TOPICS))
        shared = ["--database-url", url, "--redis-url", redis.url]

        def stored() -> int:
            return int(db.execute("SELECT COALESCE(SUM(next_offset), 0) FROM stream_partitions").fetchall()[0][0])

        with serve(data, *shared, "--kafka", config) as first:
            # Joining the group takes the mock three seconds, for either consumer, and is not timed.
            wait_for(stored)
            start, already = time.perf_counter(), stored()
            wait_for(lambda: stored() == EVENTS)
            first.wait_for_boards()
            ours = (EVENTS - already) / (time.perf_counter() - start)
            in_redis = sum(float(score) for _, score in redis.run("ZRANGE", key, 0, -1, "WITHSCORES"))
            assert round(in_redis / 0.1) == EVENTS, in_redis
            report("until every board in Redis is current", ours, "a second")
            theirs = usual_consumer(brokers, url, redis)
            report(
                "  an upsert and a ZINCRBY for each event",
                theirs,
                "a second",
                f"ours is {ours / theirs:.0f} times this",
            )

            with serve(data, *shared) as second:
                os.kill(first.pid, signal.SIGSTOP)
                try:
                    start = time.perf_counter()
                    second.raw(
                        "POST", "/api/v1/events", [{"type": "view", "product_id": "new", "timestamp": now.isoformat()}]
                    )
                    wait_for(lambda: redis.zscore(key, "new"))
                    report("from a stalled projector to its successor's first write", time.perf_counter() - start, "s")
                finally:
                    os.kill(first.pid, signal.SIGCONT)


if __name__ == "__main__":
    main()
