"""Runs llama-server behind a recorder, which keeps every reply and never asks for one twice.

Every arm talks to the recorder, so tokens and seconds are counted in one way for all. Seconds are the
server's CPU time, shared equally among the requests that it is working on. Needs Linux.
"""

import hashlib
import json
import os
import subprocess
import threading
import urllib.error
import urllib.request
from collections import defaultdict
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import click

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class CpuShares:
    """Divides a process's CPU time among the requests in flight."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._last = 0.0
        self._open: dict[object, float] = {}
        self._lock = threading.Lock()

    def start(self, request: object) -> None:
        with self._lock:
            self._charge()
            self._open[request] = 0.0

    def stop(self, request: object) -> float:
        with self._lock:
            self._charge()
            return self._open.pop(request)

    def _charge(self) -> None:
        before, self._last = self._last, self._clock()
        for request in self._open:
            self._open[request] += (self._last - before) / len(self._open)


class Recorder(ThreadingHTTPServer):
    """`/LABEL/v1/...` is the server's `/v1/...`, and `/LABEL/bill` gives and clears what LABEL has used."""

    request_queue_size = 128

    def __init__(self, port: int, upstream: str, folder: Path, clock: Callable[[], float]) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.upstream, self.folder, self.shares = upstream, folder, CpuShares(clock)
        self.bills: dict[str, list[dict[str, float]]] = defaultdict(list)
        folder.mkdir(parents=True, exist_ok=True)

    def forward(self, path: str, body: bytes | None = None) -> tuple[int, bytes]:
        request = urllib.request.Request(self.upstream + path, body, {"Content-Type": "application/json"})
        try:
            with DIRECT.open(request) as response:
                return response.status, response.read()
        except urllib.error.HTTPError as error:
            with error:
                return error.code, error.read()

    def complete(self, label: str, path: str, body: bytes) -> tuple[int, bytes]:
        request = {"stream": False} | json.loads(body)
        # Only the top level is sorted: the order of a schema's properties is the order of the reply's.
        file = (
            self.folder / f"{hashlib.sha256(json.dumps(sorted(request.items())).encode()).hexdigest()}.json"
        )
        if not file.exists():
            self.shares.start(token := object())
            try:
                status, reply = self.forward(path, body)
            finally:
                seconds = self.shares.stop(token)
            if status != 200:
                return status, reply
            part = file.with_suffix(f".{id(token)}")
            part.write_text(json.dumps({"request": request, "reply": json.loads(reply), "seconds": seconds}))
            part.replace(file)
        kept: dict[str, Any] = json.loads(file.read_bytes())
        usage = kept["reply"]["usage"]
        self.bills[label].append(
            {
                "input_tokens": usage["prompt_tokens"],
                "output_tokens": usage["completion_tokens"],
                "seconds": kept["seconds"],
            }
        )
        return 200, json.dumps(kept["reply"]).encode()


class _Handler(BaseHTTPRequestHandler):
    server: Recorder

    def do_GET(self) -> None:
        label, _, path = self.path[1:].partition("/")
        if path == "bill":
            self._send(200, json.dumps(self.server.bills.pop(label, [])).encode())
        else:
            self._send(*self.server.forward(f"/{path}"))

    def do_POST(self) -> None:
        label, _, path = self.path[1:].partition("/")
        self._send(
            *self.server.complete(label, f"/{path}", self.rfile.read(int(self.headers["Content-Length"])))
        )

    def _send(self, status: int, body: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass


def _cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("command", nargs=-1, required=True)
@click.option(
    "--replies", type=click.Path(path_type=Path), required=True, help="A folder for this model alone."
)
@click.option("--port", default=8101, help="The recorder's. The server's is 100 more.")
def main(command: tuple[str, ...], replies: Path, port: int) -> None:
    with subprocess.Popen([*command, "--port", str(port + 100)]) as server:
        try:
            upstream = f"http://127.0.0.1:{port + 100}"
            Recorder(port, upstream, replies, lambda: _cpu_seconds(server.pid)).serve_forever()
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
