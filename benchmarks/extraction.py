"""Accuracy and cold wall time of `quire convert` beside its peers, in one run.

    python -m benchmarks.extraction CORPUS [--sets dp-bench,readoc] [--tools quire-fast,liteparse]

With `--runs N` the tools take turns N times, and the time is the median. Every third file of a set
is also scored apart, as `held_out`, so that rules can be tuned on the rest. pymupdf4llm needs about
ten minutes for `pdf-long` alone.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks import checks
from benchmarks.score import Scores, mean_scores, score_document

TOOLS = ("quire-auto", "quire-fast", "pymupdf4llm", "liteparse", "pdf-inspector")
LONG_MANUAL = "pdf-long/gdb-manual.pdf"
SETS = (
    "dp-bench",
    "icdar2013",
    "latex-tables",
    "readoc",
    "outlined",
    "tagged",
    "olmocr-sample",
    LONG_MANUAL,
    "pdf-long",
)
OCR_POLICY = os.environ.get("QUIRE_OCR_POLICY", "off")
PEER_SCRIPT = str(Path(__file__).with_name("peers.py"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--sets", default=",".join(SETS))
    parser.add_argument("--tools", default=",".join(TOOLS))
    parser.add_argument("--runs", type=int, default=1)
    arguments = parser.parse_args()
    launchers = {tool: _launcher(tool) for tool in arguments.tools.split(",")}
    print("| Set | Tool | Wall s | Scores |\n|---|---|---|---|")
    for name in arguments.sets.split(","):
        with tempfile.TemporaryDirectory() as scratch:
            _run_set(arguments.corpus.resolve(), name, launchers, arguments.runs, Path(scratch))


def _launcher(tool: str) -> list[str]:
    """Return a tool's command. A peer is installed here, so that the clock does not count that."""
    if tool.startswith("quire-"):
        quire = str(Path(sys.executable).with_name("quire"))
        return [quire, "convert", "--effort", tool.removeprefix("quire-"), "--out"]
    if tool == "pymupdf4llm":  # It comes with PyMuPDF.
        return [sys.executable, PEER_SCRIPT, tool]
    command = ["uv", "run", "--quiet", "--no-project", "--with", tool, "python"]
    subprocess.run([*command, "-c", f"import {tool.replace('-', '_')}"], check=True)
    return [*command, PEER_SCRIPT, tool]


def _run_set(
    corpus: Path, name: str, launchers: dict[str, list[str]], runs: int, scratch: Path
) -> None:
    source = corpus / name
    originals = pdfs = [source] if source.is_file() else sorted(source.glob("*.pdf"))
    if not pdfs:
        raise SystemExit(f"There are no PDFs at {source}.")
    if name in ("outlined", "tagged"):
        pdfs = [checks.without_answers(pdf, scratch) for pdf in originals]
    # The peers run without OCR, so Quire does too, unless asked or the set has scans.
    ocr_policy = "auto" if name == "olmocr-sample" else OCR_POLICY
    timings: dict[str, list[tuple[float, int]]] = {tool: [] for tool in launchers}
    for run in range(runs):
        for tool, launcher in launchers.items():
            timings[tool].append(_timed(launcher, scratch / f"{tool}-{run}", pdfs, ocr_policy))
    for tool, timed in timings.items():
        out = scratch / f"{tool}-0"
        scores = ", ".join(
            f"{key} {value:.3f}" for key, value in _score(source, originals, out).items()
        )
        seconds = median(seconds for seconds, _ in timed)
        status = next((status for _, status in timed if status), 0)
        missing = sum(not (out / f"{pdf.stem}.md").exists() for pdf in pdfs)
        fault = f" (exit {status}, {missing} missing)" if status or missing else ""
        print(f"| {name} | {tool} | {seconds:.2f}{fault} | {scores} |", flush=True)


def _timed(launcher: list[str], out: Path, pdfs: list[Path], ocr_policy: str) -> tuple[float, int]:
    """Return the seconds that a cold conversion took, and its exit status."""
    environment = os.environ | {
        "ORT_DISABLE_TELEMETRY": "1",
        "QUIRE_CACHE_DIR": f"{out}-cache",
        "QUIRE_OCR_POLICY": ocr_policy,
    }
    started = time.perf_counter()
    run = subprocess.run([*launcher, out, *pdfs], env=environment, capture_output=True)
    return time.perf_counter() - started, run.returncode


def _score(source: Path, pdfs: list[Path], out: Path) -> Scores:
    if source.name in ("dp-bench", "icdar2013", "latex-tables", "readoc"):
        results = [score_document(pdf, out) for pdf in pdfs]
        headline = next(iter(mean_scores(results[2::3]).values()))
        return mean_scores(results) | {"held_out": headline}
    if source.name in ("outlined", "tagged"):
        return mean_scores(
            [checks.score_headings(checks.stated_headings(p), out / f"{p.stem}.md") for p in pdfs]
        )
    if source.name == "olmocr-sample":
        return checks.score_checks(source / "dataset.jsonl", out)
    return {}


if __name__ == "__main__":
    main()
