"""Scores for sets whose truth is not a whole document: heading levels, and pass/fail checks."""

import json
import re
import unicodedata
from collections.abc import Iterator
from itertools import combinations, groupby
from pathlib import Path
from typing import Any

import pymupdf
from rapidfuzz import fuzz

from benchmarks.score import Grid, Scores, grid_of_table, read_blocks
from quire_worker.formats.pdf.content_reader import read_content

MIN_TITLE_SIMILARITY = 90

Heading = tuple[int, str]


def without_answers(pdf: Path, folder: Path) -> Path:
    """Copy the pages alone, which leaves the outline and the structure tree behind."""
    with pymupdf.open(pdf) as source, pymupdf.open() as copy:
        copy.insert_pdf(source, links=False)
        copy.save(folder / pdf.name)
    return folder / pdf.name


def stated_headings(pdf: Path) -> list[Heading]:
    """Return the tagged headings of a file of `tagged`, or the outline of any other."""
    with pymupdf.open(pdf) as document:
        if pdf.parent.name != "tagged":
            return [(level, title) for level, title, _ in document.get_toc()]
        return [heading for page in document for heading in _tagged_headings(page)]


def score_headings(truth: list[Heading], markdown: Path) -> Scores:
    """Return the share of headings found, and of their pairs that are ranked as in the truth.

    Pairs are compared because tools differ on whether the title takes the first level.
    """
    source = markdown.read_text(encoding="utf-8") if markdown.exists() else ""
    found = [(len(m[1]), _title_key(m[2])) for m in re.finditer(r"^(#{1,6}) (.+)", source, re.M)]
    levels = []
    for level, title in truth:
        key = _title_key(title)
        match = next((h for h in found if fuzz.ratio(key, h[1]) >= MIN_TITLE_SIMILARITY), None)
        if match:
            found.remove(match)
            levels.append((level, match[0]))
    agreements = [
        (a > c) - (a < c) == (b > d) - (b < d) for (a, b), (c, d) in combinations(levels, 2)
    ]
    scores = {"found": len(levels) / len(truth)} if truth else {}
    return scores | ({"levels": sum(agreements) / len(agreements)} if agreements else {})


def score_checks(dataset: Path, out_dir: Path) -> Scores:
    """Return the pass rate on olmOCR-Bench's checks, in all and by type.

    Formulas are compared as text without spaces and braces, which is stricter than rendering them.
    """
    passed: dict[str, list[bool]] = {"passed": []}
    for check in map(json.loads, dataset.read_text(encoding="utf-8").splitlines()):
        markdown = out_dir / f"{Path(check['pdf']).stem}.md"
        outcome = markdown.exists() and _passes(check, markdown)
        passed["passed"].append(outcome)
        passed.setdefault(check["type"], []).append(outcome)
    return {kind: round(sum(results) / len(results), 3) for kind, results in passed.items()}


def _tagged_headings(page: pymupdf.Page) -> Iterator[Heading]:
    for tag, lines in groupby(read_content(page).lines, key=lambda line: line.tag):
        if tag and (name := next((n for n in tag.path if re.fullmatch(r"H\d", n)), None)):
            yield int(name[1]), " ".join(line.text for line in lines)


def _title_key(title: str) -> str:
    return re.sub(r"^\W*(?:\d+|[A-Z]\.\d)[\d.]*\s|<[^>]+>|[\W_]", "", title).lower()


def _passes(check: dict[str, Any], markdown: Path) -> bool:
    blocks = read_blocks(markdown)
    text = _plain(" ".join(block.all_text() for block in blocks))
    match check["type"]:
        case "present" | "absent":
            text, wanted = text[-(check.get("last_n") or len(text)) :], _plain(check["text"])
            if check.get("case_sensitive") is False:
                text, wanted = text.lower(), wanted.lower()
            return (wanted in text) == (check["type"] == "present")
        case "order":
            return 0 <= text.find(_plain(check["before"])) < text.rfind(_plain(check["after"]))
        case "table":
            tables = (block for block in blocks if block.kind == "table")
            return any(_has_cell(grid_of_table(table), check) for table in tables)
        case _:
            noise = re.compile(r"\s|[{}]|\\left|\\right")
            return noise.sub("", check["math"]) in noise.sub("", markdown.read_text("utf-8"))


def _has_cell(grid: Grid, check: dict[str, Any]) -> bool:
    cells = {place: _plain(text) for place, (_, text) in grid.items()}
    for (row, column), text in cells.items():
        around = {
            "up": [cells.get((row - 1, column))],
            "top_heading": [cells.get((above, column)) for above in range(row)],
            "left_heading": [cells.get((row, before)) for before in range(column)],
        }
        if text == _plain(check["cell"]) and all(
            _plain(check[side]) in texts for side, texts in around.items() if check.get(side)
        ):
            return True
    return False


def _plain(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).translate(str.maketrans("‘’“”–—−", "''\"\"---"))
    return " ".join(text.split())
