"""A single OpenSearch node on loopback, as a peer."""

import itertools
import os
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from harness import Server, folder, free_port, running, wait_for


@contextmanager
def opensearch(index: str, fields: dict[str, str], documents: Iterable[str]) -> Iterator[Server]:
    """With one index, merged into one segment as for a catalog that never changes."""
    port = free_port()
    with folder() as home:
        settings = {
            "discovery.type": "single-node",
            "network.host": "127.0.0.1",
            "http.port": port,
            "transport.port": free_port(),
            "path.data": home / "data",
            "path.logs": home / "logs",
        }
        command = ["opensearch", *(f"-E{name}={value}" for name, value in settings.items())]
        environment = os.environ | {"OPENSEARCH_JAVA_OPTS": "-Xms2g -Xmx2g"}
        # It does not run as root.
        user = "nobody" if os.geteuid() == 0 else None
        home.chmod(0o777)
        with running(command, env=environment, cwd=home, user=user, stdout=subprocess.DEVNULL) as process:
            node = Server(port, process.pid)
            wait_for(lambda: node.raw("GET", "/_cluster/health?wait_for_status=green"))
            mappings = {"properties": {name: {"type": kind} for name, kind in fields.items()}}
            node.raw("PUT", f"/{index}", {"settings": {"number_of_replicas": 0}, "mappings": mappings})
            rest = iter(documents)
            while some := list(itertools.islice(rest, 20_000)):
                lines = "".join(f'{{"index":{{}}}}\n{document}\n' for document in some)
                assert not node.call("POST", f"/{index}/_bulk?filter_path=errors", lines.encode())["errors"]
            node.raw("POST", f"/{index}/_forcemerge?max_num_segments=1")
            node.raw("POST", f"/{index}/_refresh")
            yield node
