"""Captions and footnotes: text that belongs beside the flow."""

import re
from collections.abc import Sequence

from quire_model.elements import Figure
from quire_model.geometry import Box
from quire_worker.formats.pdf.layout.markers import caption_subject
from quire_worker.formats.pdf.layout.paragraphs import Paragraph, is_contents_entry

MAX_CAPTION_DISTANCE_EM = 5.0
MAX_CAPTIONS_TIED = 200  # A page, so that tying stays cheap among thousands of pictures.
MAX_FOOTNOTE_SIZE_RATIO = 0.95
FOOTNOTE_ZONE = 0.4  # Footnotes start below this share of the page's height.

_NOTE_MARK = re.compile(r"\d{1,3}(?:[.)]?\s|(?=[A-Z]))|[*∗†‡§¶¹²³⁴⁵⁶⁷⁸⁹]")


def mark_captions(paragraphs: Sequence[Paragraph]) -> None:
    for paragraph in paragraphs:
        tag = paragraph.rows[0].tag
        labelled = caption_subject(paragraph.text) and not is_contents_entry(paragraph.rows[-1])
        if paragraph.role == "text" and (labelled or (tag and "Caption" in tag.path)):
            paragraph.role = "caption"


def tie_captions(captions: Sequence[tuple[Box, str]], figures: Sequence[Figure], em: float) -> None:
    """Give each figure the nearest caption that no nearer figure has taken."""
    pairs = sorted(
        (distance, figure_index, caption_index)
        for caption_index, (box, text) in enumerate(captions[:MAX_CAPTIONS_TIED])
        if caption_subject(text) != "table"
        for figure_index, figure in enumerate(figures)
        if figure.box
        and (distance := _distance(box, figure.box, em)) < MAX_CAPTION_DISTANCE_EM * em
    )
    taken = set()
    for _, figure_index, caption_index in pairs:
        if figures[figure_index].caption is None and caption_index not in taken:
            figures[figure_index].caption = captions[caption_index][1]
            taken.add(caption_index)


def mark_footnotes(column: Sequence[Paragraph], body_size: float, page_height: float) -> None:
    """Mark the small print that ends a column, from the first paragraph with a note's mark."""
    start = len(column)
    while start and _is_small_print(column[start - 1], body_size, page_height):
        start -= 1
    marked = [index for index in range(start, len(column)) if _has_note_mark(column[index])]
    if not marked:
        return
    if marked[0] == start + 1 and column[start].size == column[start + 1].size:
        carried_over = (column[start].space_above or 0.0) > body_size
        marked[0] -= carried_over and start > 0
    first = column[marked[0]]
    # A numbered list of references follows its heading closely, or fills the column.
    apart = first.space_above is None or first.space_above > 0.6 * body_size
    under_heading = marked[0] > 0 and column[marked[0] - 1].role == "heading"
    if first.rows[0].spans[0].size < 0.8 * first.size or (apart and not under_heading):
        for paragraph in column[marked[0] :]:
            paragraph.role, paragraph.confidence = "footnote", 0.9


def _is_small_print(paragraph: Paragraph, body_size: float, page_height: float) -> bool:
    return (
        paragraph.role == "text"
        and paragraph.size <= MAX_FOOTNOTE_SIZE_RATIO * body_size
        and paragraph.box.top > FOOTNOTE_ZONE * page_height
    )


def _has_note_mark(paragraph: Paragraph) -> bool:
    first = paragraph.rows[0]
    return bool(_NOTE_MARK.match(first.text)) or first.spans[0].size < 0.8 * first.size


def _distance(caption: Box, figure: Box, em: float) -> float:
    across = max(0.0, caption.left - figure.right, figure.left - caption.right)
    down = max(0.0, caption.top - figure.bottom, figure.top - caption.bottom)
    # Between two figures, a caption is more often that of the one above.
    return 1.5 * across + down + (0.5 * em if caption.center_y < figure.top else 0.0)
