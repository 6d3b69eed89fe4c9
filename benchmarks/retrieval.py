"""Ask a corpus's questions through `search-docs`, and count how often a gold page is found.

    python -m benchmarks.retrieval CORPUS [full_text|semantic|hybrid]

Each question goes verbatim to its own file. Every third one is held out from the choice of the
full-text ranking's rules and weights.
"""

import json
import re
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from statistics import fmean, median

from benchmarks.stdio_client import Server, text_of

HIT_PAGE = re.compile(r"^\[[^\n]*?#p(\d+)", re.MULTILINE)
PATIENCE_SECONDS = 1800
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
        if result.get("isError") or re.search("(?m)^Fallback:", reply):
            sys.exit(reply)
        if not re.search("(?m)^Incomplete:", reply):
            return reply
        time.sleep(1)
    sys.exit(f"The search never finished: {arguments}")


def main(corpus_dir: str, strategy: str = "full_text") -> None:
    corpus = Path(corpus_dir).resolve()
    asked = [(pdf, text, gold) for pdf, text, gold in questions(corpus) if gold and pdf.exists()]
    found = defaultdict(list)
    sizes = []
    with (
        tempfile.TemporaryDirectory() as cache,
        start_server(corpus, cache, None if strategy == "full_text" else SEMANTIC) as server,
    ):
        for position, (pdf, question, gold) in enumerate(asked):
            reply = finished_search(server, path=str(pdf), query=question, strategy=strategy)
            pages = {int(page) for page in HIT_PAGE.findall(reply)[:5]}
            sizes.append(len(reply.encode()))
            for group in ("recall_at_5", pdf.parent.name, "tuned" if position % 3 else "held_out"):
                found[group].append(bool(gold & pages))
    shares = {group: round(fmean(hits), 3) for group, hits in found.items()}
    print(json.dumps({"questions": len(asked), **shares, "median_bytes": median(sizes)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
