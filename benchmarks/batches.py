"""`promptoon extract` on many rows through faults and kills, and throughput beside a bare SDK loop.

The server is another process on loopback. Needs Linux.
"""

import argparse
import asyncio
import json
import multiprocessing
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from openai import AsyncOpenAI
from pydantic import BaseModel

from benchmarks.timing import print_header, print_row
from promptoon import Model, extract_async

JOBS, KILLS = 64, 4


class Parcel(BaseModel):
    number: int
    city: str


def text_of(number: int) -> str:
    return f"Parcel {number} went to Oslo, and the customer has asked twice where it is."


async def _serve(
    reader: asyncio.StreamReader, writer: asyncio.StreamWriter, delay: float, faults: float
) -> None:
    with suppress(OSError, asyncio.IncompleteReadError):
        while head := await reader.readuntil(b"\r\n\r\n"):
            length = re.search(rb"(?i)content-length: (\d+)", head)
            found = re.search(
                rb"Parcel (\d+) went", await reader.readexactly(int(length[1]) if length else 0)
            )
            status = 404 if not found else random.choice([429, 500]) if random.random() < faults else 200
            reply: dict[str, Any] = {"error": {"message": "try again"}}
            if found and status == 200:
                await asyncio.sleep(delay)
                message = {
                    "role": "assistant",
                    "content": json.dumps({"number": int(found[1]), "city": "Oslo"}),
                }
                usage = {"prompt_tokens": 80, "completion_tokens": 12, "total_tokens": 92}
                reply = {
                    "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
                    "usage": usage,
                }
            body = json.dumps(reply).encode()
            fields = f"Content-Type: application/json\r\nRetry-After: 0.05\r\nContent-Length: {len(body)}"
            writer.write(f"HTTP/1.1 {status} X\r\n{fields}\r\n\r\n".encode() + body)
    writer.close()


@contextmanager
def serving(delay: float, faults: float) -> Iterator[str]:
    async def run() -> None:
        server = await asyncio.start_server(
            lambda *ends: _serve(*ends, delay, faults), "127.0.0.1", backlog=512
        )
        port.put(server.sockets[0].getsockname()[1])
        await server.serve_forever()

    context = multiprocessing.get_context("fork")
    port = context.SimpleQueue()
    process = context.Process(target=lambda: asyncio.run(run()), daemon=True)
    process.start()
    try:
        yield f"http://127.0.0.1:{port.get()}/v1"
    finally:
        process.kill()


def survive(url: str, rows: int) -> tuple[Counter[str], int, int]:
    """Runs one command until it succeeds, killing it at random points. Gives faults, runs and MiB."""
    with tempfile.TemporaryDirectory() as folder:
        table, results = Path(folder, "in.csv"), Path(folder, "out.jsonl")
        table.write_text("id,text\n" + "".join(f'{n:07},"{text_of(n)}"\n' for n in range(rows)))
        options = (
            f"--type benchmarks.batches:Parcel --text-column text --id-column id --jobs {JOBS} --model m"
        )
        command = [sys.executable, "-m", "promptoon", "extract", table, "-o", results, "--api-base", url]
        kills = sorted(random.Random(0).sample(range(rows * 450), KILLS))  # A line has about 480 bytes.
        peak = 0
        for run in range(1, KILLS + 10):  # noqa: B007
            with subprocess.Popen([*command, *options.split()], stderr=subprocess.DEVNULL) as child:
                peak = max(peak, _watch(child, results, kills.pop(0) if kills else None))
            if not child.returncode:
                break
        with results.open() as file:
            found = [(each["id"], each.get("value", {}).get("number")) for each in map(json.loads, file)]
    ids = {id_ for id_, _ in found}
    wrong = sum(int(id_) != number for id_, number in found)
    return Counter(lost=rows - len(ids), doubled=len(found) - len(ids), wrong=wrong), run, peak


def _watch(child: subprocess.Popen[bytes], results: Path, deadly_size: int | None) -> int:
    """The child's own peak in MiB. Its `rusage` would include what it inherited from this process."""
    peak = 0
    while child.poll() is None:
        if mark := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{child.pid}/status").read_text()):
            peak = int(mark[1]) // 1024
        if deadly_size is not None and results.exists() and results.stat().st_size >= deadly_size:
            child.kill()
        time.sleep(0.05)
    return peak


async def bare_loop(url: str, rows: int) -> None:
    numbers = iter(range(rows))

    async def work(client: AsyncOpenAI) -> None:
        for number in numbers:
            messages: Any = [{"role": "user", "content": text_of(number)}]
            reply = await client.chat.completions.create(model="m", messages=messages)
            assert Parcel.model_validate_json(reply.choices[0].message.content or "").number == number

    async with AsyncOpenAI(base_url=url, api_key="x") as client:
        await asyncio.gather(*(work(client) for _ in range(JOBS)))


async def our_loop(url: str, rows: int) -> None:
    async for result in extract_async(
        map(text_of, range(rows)), Parcel, lm=Model("m", api_base=url), jobs=JOBS
    ):
        assert result.value and result.value.number == result.id


def throughput(rows: int) -> None:
    best = {bare_loop: 0.0, our_loop: 0.0}
    with serving(delay=0.2, faults=0) as url:
        for count in (JOBS, rows, rows):  # The first round warms up.
            for loop in best:
                start = time.perf_counter()
                asyncio.run(loop(url, count))
                best[loop] = max(best[loop], count / (time.perf_counter() - start) if count == rows else 0)
    bare, ours = best.values()
    print_header(f"{JOBS} jobs, 200 ms replies", "bare async SDK", "extract", "ratio")
    print_row("documents a second", f"{bare:.0f}", f"{ours:.0f}", f"{ours / bare:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--rows", type=int, nargs="*", default=[10_000, 100_000], help="Table sizes to survive."
    )
    parser.add_argument("--timed", type=int, default=2560, help="Documents to time, or 0.")
    arguments = parser.parse_args()
    if arguments.timed:
        throughput(arguments.timed)
    with serving(delay=0, faults=0.01) as url:
        print_header("rows", "runs", "lost", "doubled", "wrong", "peak MiB")
        for rows in arguments.rows:
            faults, runs, peak = survive(url, rows)
            print_row(f"{rows:,}", str(runs), *map(str, faults.values()), str(peak))


if __name__ == "__main__":
    main()
