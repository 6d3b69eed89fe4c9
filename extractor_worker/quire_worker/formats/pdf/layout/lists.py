"""List items, their nesting and their further paragraphs."""

from collections.abc import Sequence

import msgspec

from quire_model.elements import ListItem
from quire_worker.formats.pdf.layout.markers import Marker, marker_number, read_marker
from quire_worker.formats.pdf.layout.paragraphs import Paragraph
from quire_worker.formats.pdf.layout.scripts import is_right_to_left

SAME_INDENT_EM = 0.7  # Numbers are often aligned on their right, so their left edges wander.
MAX_LEVEL = 8


class _Open(msgspec.Struct):
    """The last item at one level."""

    indent: float
    item: ListItem


def mark_lists(paragraphs: Sequence[Paragraph]) -> None:
    markers = [read_marker(p.rows[0].text) if p.role == "text" else None for p in paragraphs]
    initials_count = sum(bool(marker and _is_initial(marker)) for marker in markers)
    stack: list[_Open] = []
    column = None
    for paragraph, marker in zip(paragraphs, markers, strict=True):
        indent, slack = _indent(paragraph), SAME_INDENT_EM * paragraph.size
        if paragraph.column_left != column and paragraph.space_above is None:
            stack.clear()
        column = paragraph.column_left
        if marker and not (_is_initial(marker) and initials_count == 1):
            while stack and stack[-1].indent > indent + slack:
                stack.pop()
            sibling = stack.pop().item if stack and stack[-1].indent >= indent - slack else None
            item = _item(marker, min(len(stack), MAX_LEVEL), sibling)
            stack[MAX_LEVEL:] = []
            stack.append(_Open(indent, item))
            paragraph.role, paragraph.list_item = "list", item
        elif paragraph.role == "text":
            while stack and stack[-1].indent > indent - slack:
                stack.pop()
            if stack and _hangs_under(paragraph, indent - stack[-1].indent):
                paragraph.role = "list"
                paragraph.list_item = msgspec.structs.replace(
                    stack[-1].item, marker="", continuation=True
                )
        elif paragraph.role == "heading":
            stack.clear()


def _item(marker: Marker, level: int, sibling: ListItem | None) -> ListItem:
    previous = sibling.number if sibling else None
    number = marker_number(marker.text, previous) if marker.ordered else None
    text = "•" if "\ue000" <= marker.text <= "\uf8ff" else marker.text
    return ListItem(ordered=marker.ordered, level=level, number=number, marker=text)


def _is_initial(marker: Marker) -> bool:
    """Tell whether the marker could as well be the "J." of a name."""
    return len(marker.text) == 2 and marker.text[0].isupper() and marker.text[1] == "."


def _indent(paragraph: Paragraph) -> float:
    first = paragraph.rows[0]
    return -first.right if is_right_to_left(first.text) else first.left


def _hangs_under(paragraph: Paragraph, depth: float) -> bool:
    """Tell whether all rows are indented as far as an item's text, and not just the first."""
    em = paragraph.size
    return depth < 4 * em and paragraph.rows[0].left - paragraph.box.left < SAME_INDENT_EM * em
