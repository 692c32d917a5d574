"""Load on loopback, from wrk and redis-benchmark. Every run stops by itself."""

import csv
import datetime
import re
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness import KEY, Redis, Server, lab, running


@dataclass
class Load:
    requests_per_second: float
    p99_milliseconds: float


def wrk_command(server: Server, path: str, connections: int, seconds: int) -> list[str]:
    options = ["-t1", f"-c{connections}", f"-d{seconds}s", "--timeout", "30s", "--latency"]
    return ["wrk", *options, "-H", f"Authorization: Bearer {KEY}", f"http://127.0.0.1:{server.port}{path}"]


def among(server: Server, file: Path, requests: Iterable[str], connections: int, seconds: int) -> list[str]:
    """The command that sends any of `requests`, which it keeps in `file`."""
    file.write_text("".join(f"{request}\n" for request in requests))
    script = ["-s", str(Path(__file__).with_name("requests.lua")), "--", str(file)]
    return wrk_command(server, "/", connections, seconds) + script


def wrk(command: list[str]) -> Load:
    text = subprocess.check_output(command, text=True)
    assert "Non-2xx" not in text and "Socket errors" not in text, text
    value, unit = re.findall(r"99%\s+([\d.]+)(\w+)", text)[0]
    rate = float(re.findall(r"Requests/sec:\s+([\d.]+)", text)[0])
    return Load(rate, float(value) * {"us": 0.001, "ms": 1, "s": 1000}[unit])


def product_ids(data: Path) -> Path:
    """A file with the ids of a generated shop."""
    path = data / "ids.txt"
    if not path.exists():
        rows = csv.DictReader(lab(data, "rank", "--period", "month", "--top", 10**8, "--format", "csv").splitlines())
        path.write_text("".join(row["product_id"] + "\n" for row in rows))
    return path


def ingest_command(server: Server, data: Path, connections: int, seconds: int, pause: int = 0) -> list[str]:
    now = datetime.datetime.now(datetime.UTC).isoformat(timespec="milliseconds")
    script = ["-s", str(Path(__file__).with_name("events.lua")), "--", str(product_ids(data)), now, str(pause)]
    return wrk_command(server, "/api/v1/events", connections, seconds) + script


def accepted(server: Server) -> int:
    found = re.findall(r'events_total\{outcome="accepted"\} (\d+)', server.raw("GET", "/metrics").decode())
    return int(found[0]) if found else 0


def ingest_rate(server: Server, data: Path, seconds: int) -> float:
    """Events stored a second, sent as fast as the server takes them, on products drawn evenly from all."""
    before = accepted(server)
    load = wrk(ingest_command(server, data, 16, seconds))
    assert accepted(server) - before >= 990 * load.requests_per_second * seconds, "every event was new, and counted"
    return 1000 * load.requests_per_second


@contextmanager
def steady_ingest(server: Server, data: Path, per_second: int, seconds: int) -> Iterator[None]:
    """Close to `per_second` events a second in the background, for at most `seconds`."""
    with running(ingest_command(server, data, 4, seconds, 4_000_000 // per_second - 10), stdout=subprocess.DEVNULL):
        yield


def redis_rate(redis: Redis, *command: str, requests: int = 500_000) -> float:
    """Commands a second from redis-benchmark's 50 clients, unpipelined."""
    options = ["-h", "127.0.0.1", "-p", str(redis.port), "-n", str(requests), "-r", "100000", "--csv"]
    return float(
        list(csv.reader(subprocess.check_output(["redis-benchmark", *options, *command], text=True).splitlines()))[-1][
            1
        ]
    )
