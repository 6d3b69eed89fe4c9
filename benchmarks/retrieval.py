"""Ask a corpus's questions through `search-docs`, and count how often a gold page is found.

    python -m benchmarks.retrieval CORPUS [full_text|semantic|hybrid]

Each question goes verbatim to its own file, and financebench's go to its whole folder too. The
ranking was tuned on mmlongbench and on every other company of financebench. OCR is off.
"""

import json
import re
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from statistics import fmean

from benchmarks.stdio_client import Server, text_of

HIT = re.compile(r"^\[(?:[^\n]*/)?([^\n/]*?)#p(\d+)", re.MULTILINE)
PATIENCE_SECONDS = 3600
NO_OCR = {"QUIRE_OCR_POLICY": "off"}
SEMANTIC = {"QUIRE_SEMANTIC_ENABLED": "1"}


def questions(corpus: Path) -> Iterator[tuple[Path, str, set[int]]]:
    """Yield each question's file, text and gold pages, counted from 1."""
    for line in (corpus / "financebench/questions.jsonl").read_text("utf-8").splitlines():
        row = json.loads(line)
        pages = {evidence["evidence_page_num"] + 1 for evidence in row["evidence"]}
        yield corpus / "financebench" / f"{row['doc_name']}.pdf", row["question"], pages
    for row in json.loads((corpus / "mmlongbench/questions.json").read_text("utf-8")):
        pages = set(json.loads(row["evidence_pages"]))
        yield corpus / "mmlongbench" / row["doc_id"], row["question"], pages


def start_server(root: Path, cache: str, environment: Mapping[str, str] | None = None) -> Server:
    program = Path(sys.executable).with_name("quire-mcp")
    return Server([program, "--allow-root", root, "--cache-directory", cache], environment)


def finished_search(server: Server, **arguments: object) -> str:
    """Search until coverage is complete. An error or another strategy ends the run."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        result = server.call("search-docs", **arguments)
        reply = text_of(result)
        is_finished = not re.search("(?m)^Incomplete:", reply)
        if result.get("isError") or (is_finished and re.search("(?m)^Fallback:", reply)):
            sys.exit(reply)
        if is_finished:
            return reply
        time.sleep(1)
    sys.exit(f"The search never finished: {arguments}")


def company_of(filing: Path) -> str:
    return filing.name.partition("_")[0]


def main(corpus_dir: str, strategy: str = "full_text") -> None:
    corpus = Path(corpus_dir).resolve()
    filings = corpus / "financebench"
    tuned_on = sorted({company_of(pdf) for pdf in filings.glob("*.pdf")})[::2]
    environment = NO_OCR if strategy == "full_text" else NO_OCR | SEMANTIC
    found = defaultdict(list)
    with tempfile.TemporaryDirectory() as cache, start_server(corpus, cache, environment) as server:
        for pdf, question, gold in questions(corpus):
            if not (gold and pdf.exists()):
                continue
            is_filing = pdf.parent == filings
            group = "set aside" if is_filing and company_of(pdf) not in tuned_on else "tuned on"
            for path in (filings, pdf) if is_filing else (pdf,):
                reply = finished_search(server, path=str(path), query=question, strategy=strategy)
                pages = {int(page) for name, page in HIT.findall(reply)[:5] if name == pdf.name}
                scope = "file" if path == pdf else "folder"
                found[pdf.parent.name, scope, group].append(bool(gold & pages))
    for (name, scope, group), hits in sorted(found.items()):
        print(f"{name}, of the {scope}, {group}: {fmean(hits):.2f} of {len(hits)} questions")


if __name__ == "__main__":
    main(*sys.argv[1:])
