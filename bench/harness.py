"""What the benchmarks share: the binary, servers on loopback, timing and the report's form."""

import http.client
import json
import os
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import redis

ROOT = Path(__file__).resolve().parent.parent
BINARY = os.environ.get("RANKING_LAB_BIN", str(ROOT / "target/release/ranking-lab"))
KEY = "bench-key"
HEADERS = {"Authorization": f"Bearer {KEY}", "Content-Type": "application/json"}


def environment(data: Path) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("RANKING_LAB_")}
    return inherited | {"RANKING_LAB_DATA": str(data), "RANKING_LAB_TIMEZONE": "UTC", "RANKING_LAB_ADMIN_KEY": KEY}


def lab(data: Path, *arguments: object) -> str:
    """Runs a command on the store in `data`, and returns what it prints."""
    done = subprocess.run([BINARY, *map(str, arguments)], env=environment(data), capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(f"{arguments}: {done.stderr}")
    return done.stdout


@contextmanager
def folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="ranking-lab-bench-") as path:
        yield Path(path)


@contextmanager
def generated(products: int, days: int, seed: int) -> Iterator[Path]:
    """A store with a generated shop."""
    with folder() as data:
        lab(data, "generate", "--products", products, "--days", days, "--seed", seed)
        yield data


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def wait_for(condition: Callable[[], object], patience: float = 300) -> float:
    """Seconds until `condition` is true. A server that refuses the connection is not ready yet."""
    start = time.perf_counter()
    while time.perf_counter() - start < patience:
        try:
            if condition():
                return time.perf_counter() - start
        except (ConnectionError, redis.ConnectionError):
            pass
        time.sleep(0.02)
    raise TimeoutError(f"waited {patience} s")


@contextmanager
def running(command: list[str], **options: Any) -> Iterator["subprocess.Popen[bytes]"]:  # noqa: ANN401
    process = subprocess.Popen(command, **options)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


class Redis(redis.Redis):
    """A client that knows its server's port."""

    port: int

    @property
    def url(self) -> str:
        return f"redis://127.0.0.1:{self.port}"

    def run(self, *words: object) -> Any:  # noqa: ANN401
        execute: Callable[..., Any] = self.execute_command
        return execute(*words)


@contextmanager
def redis_server() -> Iterator[Redis]:
    port = free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with folder() as home, running(command, cwd=home, stdout=subprocess.DEVNULL):
        client = Redis(port=port, host="127.0.0.1", decode_responses=True, socket_timeout=None)
        client.port = port
        wait_for(client.ping)
        yield client


class Server:
    """One keep-alive connection to a running `serve`."""

    def __init__(self, port: int, pid: int) -> None:
        self.port, self.pid = port, pid
        self.connection = http.client.HTTPConnection("127.0.0.1", port)

    def another(self) -> "Server":
        return Server(self.port, self.pid)

    def raw(self, method: str, path: str, body: object = None) -> bytes:
        encoded = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        try:
            self.connection.request(method, path, encoded, HEADERS)
            response = self.connection.getresponse()
        except ConnectionError:
            self.connection.close()
            raise
        answer = response.read()
        if response.status >= 300:
            raise RuntimeError(f"{method} {path}: {response.status} {answer!r}")
        return answer

    def call(self, method: str, path: str, body: object = None) -> Any:  # noqa: ANN401
        return json.loads(self.raw(method, path, body) or b"null")

    def wait_for_boards(self) -> float:
        """Seconds until Redis holds every board, whole and current."""

        def are_ready() -> bool:
            status = self.call("GET", "/api/v1/status")
            return bool(status["boards_ready"] == status["boards"] and status["lag_seconds"] == 0)

        return wait_for(are_ready)

    def megabytes(self, peak: bool = True) -> float:
        """Resident memory: the most so far where the system keeps that, or the current."""
        status = Path(f"/proc/{self.pid}/status")
        if peak and status.exists():
            return int(status.read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(self.pid)])) * 1024 / 1e6


@contextmanager
def serve(data: Path, *arguments: object) -> Iterator[Server]:
    port = free_port()
    command = [BINARY, "serve", "--addr", f"127.0.0.1:{port}", *map(str, arguments)]
    with running(command, env=environment(data) | {"RUST_LOG": "warn"}) as process:
        server = Server(port, process.pid)
        wait_for(lambda: server.raw("GET", "/healthz"))
        yield server


def milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1000


def median(times: Iterable[float]) -> float:
    return statistics.median(times)


def percentile(times: Iterable[float], share: float) -> float:
    ordered = sorted(times)
    return ordered[min(len(ordered) - 1, int(len(ordered) * share))]


def heading(text: str) -> None:
    print(f"\n## {text}\n", flush=True)


def report(what: str, value: float, unit: str, note: str = "") -> None:
    figure = f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    print(f"{what:<68}{figure:>11} {unit:<9}{note}".rstrip(), flush=True)
