"""From a slider's input event to the painted rows. Playwright does the timing, on the shops that this serves."""

import random
import subprocess
from pathlib import Path

from harness import KEY, ROOT, Server, environment, generated, heading, redis_server, serve
from merchandising import detailed, twenty_rules


def drag(server: Server, data: Path, what: str, rows: int) -> None:
    server.wait_for_boards()
    variables = {"LAB_URL": f"http://127.0.0.1:{server.port}", "LAB_KEY": KEY, "LAB_ROWS": str(rows)}
    command = ["npm", "--prefix", str(ROOT / "end2end"), "run", "--silent", "bench"]
    printed = subprocess.check_output(command, env=environment(data) | variables, text=True)
    print(f"{what}, {rows} rows:", *(line for line in printed.splitlines() if line.startswith("median")), flush=True)


def main() -> None:
    seed = random.randrange(1, 10_000)
    heading(f"Slider input to painted rows: generated products, seed {seed}")
    with generated(100_000, 30, seed) as data, redis_server() as redis, serve(data, "--redis-url", redis.url) as server:
        for rows in [20, 100]:
            drag(server, data, "100,000 products", rows)
    with (
        detailed(1_000_000, seed) as (data, db),
        redis_server() as redis,
        serve(data, "--redis-url", redis.url) as server,
    ):
        drag(server, data, "1,000,000 products", 20)
        formula = {"rules": twenty_rules(db, random.Random(seed))}
        server.another().call("POST", "/api/v1/formulas", {"formula": formula, "base_version": 1})
        drag(server, data, "1,000,000 products and 20 rules", 20)


if __name__ == "__main__":
    main()
