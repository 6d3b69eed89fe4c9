"""`quire convert` on a folder of 10,000 one-page PDFs, killed a third of the way and resumed.

python -m benchmarks.folder
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import fixtures
from benchmarks.server import peak_memory

FILES = 10_000
FOLDERS = 100


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        source, out, page = Path(scratch, "in"), Path(scratch, "out"), fixtures.build("lists.pdf")
        for number in range(FILES):
            file = source / f"{number // FOLDERS:03}/{number}.pdf"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(page + f"%{number}\n".encode())
        command = [Path(sys.executable).with_name("quire"), "convert", source, "--out", out]
        figures: dict[str, object] = {}
        began = time.perf_counter()
        with subprocess.Popen(command) as first:
            while first.poll() is None and not (out / f"{FILES // FOLDERS // 3:03}").exists():
                time.sleep(0.1)
            first.kill()
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as second:
            with peak_memory(second.pid, figures):
                figures["report"] = second.communicate()[1].strip()
            figures["status"] = second.returncode
        figures["seconds"] = round(time.perf_counter() - began)
        print(json.dumps(figures | {"outputs": len(list(out.rglob("*.md")))}))


if __name__ == "__main__":
    main()
