"""Marks quotes with highlight annotations."""

import pymupdf
from msgspec.structs import astuple

from quire_model.geometry import Box
from quire_model.pdf_edits import EditedPdf, Highlight, HighlightPdf
from quire_worker.formats.pdf.edit.file import PdfFile
from quire_worker.formats.pdf.finding import find_phrase

MIN_PIECE_WORDS = 2
SLACK_PT = 3.0


def highlight(file: PdfFile, job: HighlightPdf) -> EditedPdf:
    document, warnings = file.document, []
    stamp = "D:" + "".join(filter(str.isdigit, job.reviser.date)) + "Z"
    for it in job.highlights:
        found = _find(document, it)
        if not found:  # A scan, or words that the page spells otherwise.
            page = document[it.page - 1]
            found = {it.page: [it.within or Box(*page.rect)]}
            warnings.append(
                f"The exact place of {it.quote[:60]!r} is not known, so its whole passage on page "
                f"{it.page} is marked."
            )
        for number, boxes in found.items():
            page = document[number - 1]
            quads = [pymupdf.Rect(astuple(box)).quad * page.derotation_matrix for box in boxes]
            mark = page.add_highlight_annot(quads)
            note = it.note if number == it.page else ""
            mark.set_info(content=note, title=job.reviser.author, creationDate=stamp, modDate=stamp)
            mark.update()
    return EditedPdf(
        data=file.to_bytes(),
        description=f"Highlighted {len(job.highlights)} quote(s)",
        page_count=document.page_count,
        warnings=tuple(warnings[:100]),
    )


def _find(document: pymupdf.Document, it: Highlight) -> dict[int, list[Box]]:
    """Return the boxes on each page. A quote may go on after a note's mark, or on the next page."""
    words, page = it.quote.strip('"“” .').split(), document[it.page - 1]
    for end in range(len(words), min(len(words), MIN_PIECE_WORDS) - 1, -1):
        matches = find_phrase(page, " ".join(words[:end]))
        inside = [m for m in matches if not it.within or it.within.grown(SLACK_PT).touches(m[0])]
        if not inside:
            continue
        rest = " ".join(words[end:])
        if not rest:
            return {it.page: inside[0]}
        for number in range(it.page, min(it.page + 1, document.page_count) + 1):
            if len(later := find_phrase(document[number - 1], rest)) == 1:
                found = {it.page: inside[0]}
                return found | {number: [*found.get(number, ()), *later[0]]}
        break
    return {}
