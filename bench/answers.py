"""Backtest, tune and the Lab's answers, on generated shops."""

import itertools
import random
import sys
from collections.abc import Iterator
from pathlib import Path

from harness import Server, generated, heading, lab, median, milliseconds, report, serve


def commands(data: Path) -> None:
    """Whole processes: starting, opening the store and reading its blocks are included."""
    for arguments in ["backtest", "backtest --at 12", "tune"]:
        report(f"ranking-lab {arguments}", median(time_command(data, arguments) for _ in range(3)), "ms")


def time_command(data: Path, arguments: str) -> float:
    return milliseconds(lambda: lab(data, *arguments.split(), "--format", "json"))


def time_page(server: Server, address: str, expected: str) -> float:
    pages: list[bytes] = []
    time = milliseconds(lambda: pages.append(server.raw("GET", address)))
    if expected.encode() not in pages[0]:
        raise RuntimeError(f"{address} does not show {expected!r}")
    return time


def views(server: Server, carries: Iterator[float]) -> None:
    """Whole pages over HTTP. Each request has a carry-over that is new, so no board is cached."""
    product = server.call("GET", "/api/v1/rankings?page=500&size=1")["items"][0]["product_id"]
    for name, address, expected in [
        ("Compare", "/compare?", "products in common"),
        ("Scale, with Balance", "/scale?mode=linear&", "Balanced weight"),
        ("Why: search", "/why?q=classic&", "products match"),
        ("Why: one product", f"/why?product={product}&", "fake view"),
        ("Carry-over", "/carry-over?", "When the new day takes over"),
        ("Report, until its backtest starts", "/report?", "Category mix"),
        ("Backtest of the draft and the live formula", "/backtest?", "Capture, day by day"),
        ("Segments", "/segments?", "Where the draft changes most"),
    ]:
        first, *times = [time_page(server, f"{address}carry={next(carries)}", expected) for _ in range(11)]
        report(name, median(times), "ms", f"worst {max(times):.0f}, first {first:.0f}")


def run(products: int, days: int) -> None:
    seed = random.randrange(1, 10_000)
    heading(f"Answers: {products:,} generated products, {days} days, seed {seed}")
    with generated(products, days, seed) as data:
        commands(data)
        with serve(data) as server:
            server.wait_for_boards()
            views(server, (step / 1000 for step in itertools.count(401)))


if __name__ == "__main__":
    for size in sys.argv[1:] or ["100000x90", "1000000x30"]:
        run(*map(int, size.split("x")))
