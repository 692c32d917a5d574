"""Backtest, tune and the Lab's answers, on a generated shop of 100,000 products and 90 days."""

import argparse
import itertools
from collections.abc import Iterator
from pathlib import Path

from harness import Server, generated, heading, lab, median, milliseconds, percentile, report, serve


def commands(data: Path) -> None:
    """Whole processes: starting, opening the store and reading its blocks are included."""
    for arguments, target, runs in [("backtest", "1 s", 5), ("backtest --at 12", "1 s", 5), ("tune", "10 s", 3)]:
        times = [time_command(data, arguments) for _ in range(runs)]
        report(f"ranking-lab {arguments}", median(times), "ms", f"target {target}")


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
    for name, address, expected, target in [
        ("Compare", "/compare?", "products in common", "100 ms"),
        ("Scale, with Balance", "/scale?mode=linear&", "Balanced weight", "100 ms"),
        ("Why: search", "/why?q=classic&", "products match", "100 ms"),
        ("Why: one product", f"/why?product={product}&", "fake view", "100 ms"),
        ("Carry-over", "/carry-over?", "When the new day takes over", "100 ms"),
        ("Report, until its backtest starts", "/report?", "Category mix", "100 ms"),
        ("Backtest of the draft and the live formula", "/backtest?", "Capture, day by day", "1 s"),
    ]:
        first, *times = [time_page(server, f"{address}carry={next(carries)}", expected) for _ in range(21)]
        report(name, median(times), "ms", f"p95 {percentile(times, 0.95):.0f}, first {first:.0f}; target {target}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--products", type=int, default=100_000)
    parser.add_argument("--days", type=int, default=90)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    heading(f"Answers: {options.products:,} generated products, {options.days} days")
    with generated(options.products, options.days, options.seed) as data:
        commands(data)
        with serve(data) as server:
            server.wait_for_boards()
            views(server, (step / 1000 for step in itertools.count(401)))


if __name__ == "__main__":
    main()
