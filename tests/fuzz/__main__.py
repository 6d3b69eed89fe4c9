"""Run the fuzz tests unseeded, round after round, and keep what fails."""

import argparse
import os
import re
import subprocess
import sys
import time
from pathlib import Path

from tests.fuzz.runs import FINDINGS_VARIABLE


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz", description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--out", type=Path, default=Path("out/fuzz"))
    arguments = parser.parse_args()
    folder = arguments.out.resolve() / time.strftime("%Y%m%d-%H%M%S")
    folder.mkdir(parents=True)
    deadline, rounds = time.monotonic() + 60 * arguments.minutes, 0
    while (seconds := deadline - time.monotonic()) > 0:
        rounds += 1
        log = folder / f"round-{rounds}.log"
        if not run_round(log, seconds):
            log.rename(log.with_suffix(".failure"))
        print(f"Round {rounds}: {len(list(folder.glob('*.failure')))} failure(s) so far.")
    print(f"Logs, failures and their inputs are in {folder}")
    return any(folder.glob("*.failure"))


def run_round(log, seconds):
    """Tell whether the round passed. A worker prints a stack for what no reader expected."""
    options = ["-sv", "-pno:cacheprovider", "--hypothesis-show-statistics"]
    command = [sys.executable, "-m", "pytest", *options, Path(__file__).parent]
    environment = {**os.environ, FINDINGS_VARIABLE: str(log.parent)}
    with log.open("wb") as output:
        try:
            finished = subprocess.run(
                command, stdout=output, stderr=output, env=environment, timeout=seconds
            )
        except subprocess.TimeoutExpired:
            finished = None
    has_failed = finished and finished.returncode
    return not has_failed and not re.search(rb"FAILED|Traceback \(most", log.read_bytes())


sys.exit(main())
