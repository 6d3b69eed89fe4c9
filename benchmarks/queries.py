"""A grouped sum over a long CSV: its time once the file has been read, and the memory in all.

python -m benchmarks.queries [ROWS...]
"""

import sys
import tempfile
import threading
import time
from pathlib import Path

import psutil

from benchmarks.stdio_client import Server, text_of


def measure(count, folder):
    lines = (
        f"{n},2026-{n % 12 + 1:02}-{n % 28 + 1:02},Region {n % 9},"
        f"Item {n % 5000},{n % 40},{n * 37 % 100_000 / 100:.2f}\n"
        for n in range(1, count + 1)
    )
    (folder / "sales.csv").write_text("Order,Day,Region,Item,Count,Price\n" + "".join(lines))
    true = sum(n * 37 % 100_000 for n in range(9, count + 1, 9))
    command = [sys.executable, "-m", "quire_front", "serve", "--allow-root", str(folder)]
    with Server(command, {"QUIRE_CACHE_MODE": "ephemeral"}) as server:
        front, peak, done = psutil.Process(server.process.pid), [0], threading.Event()

        def watch():
            while not done.wait(0.1):
                try:
                    own = [front, *front.children(recursive=True)]
                    peak[0] = max(peak[0], sum(it.memory_full_info().pss for it in own))
                except psutil.Error:
                    continue

        threading.Thread(target=watch, daemon=True).start()
        sources = [{"name": "t", "anchor": "sales.csv"}]
        for label in ("first", "second", "third"):
            began, reply = time.perf_counter(), "STILL_READING"
            while "STILL_READING" in reply.upper():
                sql = "select Region, sum(Price) from t group by 1"
                reply = text_of(server.call("query-tables", 300, sources=sources, sql=sql))
            is_right = f"|Region 0|{true // 100}.{true % 100:02}|" in reply
            print(
                f"{count:,} rows, {label}: {time.perf_counter() - began:.2f} s,",
                is_right or reply[:300],
            )
        done.set()
        print(f"{peak[0] / 2**20:.0f} MB in all")


if __name__ == "__main__":
    for rows in map(int, sys.argv[1:] or (100_000, 1_000_000)):
        with tempfile.TemporaryDirectory() as root:
            measure(rows, Path(root))
