"""Fits the weights of the heading rules, and judges the fit on documents that it has not seen.

python -m benchmarks.headings CORPUS

Labels are the sets' own Markdown, bookmarks and tags. Every third document of each set is set
aside. The rest are cross-validated, and the weights are pulled towards their present values.
"""

import sys
from pathlib import Path

import numpy as np
import pymupdf

from benchmarks import checks, score
from quire_model.text import letters
from quire_worker.formats.pdf.content_reader import read_content
from quire_worker.formats.pdf.graphics import read_graphics
from quire_worker.formats.pdf.layout.blocks import draft_page
from quire_worker.formats.pdf.layout.furniture import take_furniture
from quire_worker.formats.pdf.layout.heading_weights import THRESHOLD, WEIGHTS
from quire_worker.formats.pdf.layout.headings import candidates
from quire_worker.formats.pdf.layout.markers import without_section_number
from quire_worker.formats.pdf.profile import build_profile, sample_pages
from quire_worker.formats.pdf.tables.cascade import extract_tables

SETS = ("dp-bench", "readoc", "outlined", "tagged", "pdf-long", "mmlongbench")
MIN_STATED = 8  # Fewer bookmarks than this name only the chapters.
FOLDS = 5
SHARPNESS = 2.0  # Log odds for a point.
PULLS = (100.0, 30.0, 10.0, 3.0, 1.0)


def keys_of(title):
    return {letters(title), letters(without_section_number(title))} - {""}


def examples(pdf):
    """Return the cues of a document's candidates, and which of them are headings."""
    if pdf.with_suffix(".md").exists():
        titles = [
            it.text for it in score.read_blocks(pdf.with_suffix(".md")) if it.kind == "heading"
        ]
    elif len(titles := [title for _, title in checks.stated_headings(pdf)]) < MIN_STATED:
        return None
    true, cues, labels = set().union(*map(keys_of, titles)), [], []
    with pymupdf.open(pdf) as document:
        profile = build_profile(document)
        for number in sample_pages(document.page_count):
            content = read_content(document[number - 1])
            _, content.lines = take_furniture(content.lines, number, content.height, profile)
            tables, lines = extract_tables(content, read_graphics(content), "fast", None, print)
            draft = draft_page(lines, tables, content.height, profile.body)
            for paragraph in draft.paragraphs:
                paragraph.role = "text" if paragraph.role == "heading" else paragraph.role
            for index, found in candidates(draft.paragraphs, draft.body).items():
                cues.append([found.get(name, 0) for name in WEIGHTS])
                labels.append(bool(keys_of(draft.paragraphs[index].text) & true))
    return (np.array(cues, float), np.array(labels)) if cues else None


def fitted(documents, pull):
    """Logistic regression by Newton's method. A long document counts as twenty candidates."""
    cues, labels = (np.concatenate(it) for it in zip(*documents, strict=True))
    shares = np.concatenate([np.full(len(it), min(1, 20 / len(it))) for _, it in documents])
    prior = weights = np.array(list(WEIGHTS.values()))
    for _ in range(30):
        odds = 1 / (1 + np.exp(-SHARPNESS * (cues @ weights - THRESHOLD)))
        slope = SHARPNESS * cues.T @ (shares * (odds - labels)) + pull * (weights - prior)
        bend = SHARPNESS**2 * (cues.T * shares * odds * (1 - odds)) @ cues
        weights = weights - 0.5 * np.linalg.solve(bend + pull * np.eye(len(prior)), slope)
    return weights


def f1_scores(documents, weights):
    found = [(cues @ weights + 0.01 >= THRESHOLD, labels) for cues, labels in documents]
    return [2 * (a & b).sum() / (a.sum() + b.sum()) for a, b in found if a.any() or b.any()]


def cross_validated(documents, pull):
    scores = []
    for fold in range(FOLDS):
        others = [it for at, it in enumerate(documents) if at % FOLDS != fold]
        scores += f1_scores(documents[fold::FOLDS], fitted(others, pull))
    return np.mean(scores)


def main():
    seen, aside = [], []
    for name in SETS:
        for at, pdf in enumerate(sorted(Path(sys.argv[1], name).glob("*.pdf"))):
            if found := examples(pdf):
                (aside if at % 3 == 2 else seen).append(found)
    present = np.array(list(WEIGHTS.values()))
    print(f"{len(seen)} documents, F1 at present {np.mean(f1_scores(seen, present)):.3f}")
    scores = {pull: cross_validated(seen, pull) for pull in PULLS}
    print("Cross-validated, by pull:", {pull: round(float(it), 3) for pull, it in scores.items()})
    weights = fitted(seen, max(scores, key=scores.get))
    before, after = (np.mean(f1_scores(aside, it)) for it in (present, weights))
    print(f"{len(aside)} documents set aside: {before:.3f} at present, {after:.3f} fitted")
    print({name: round(float(it), 2) for name, it in zip(WEIGHTS, weights, strict=True)})


if __name__ == "__main__":
    main()
