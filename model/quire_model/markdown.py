"""Elements as Markdown."""

import re
from collections.abc import Iterable, Iterator, Sequence

from quire_model.elements import Annotation, Block, Cell, Element, Figure, Link, ListItem, Table
from quire_model.markdown_text import (
    escape,
    fence_for,
    guard_line_start,
    inline_html,
    inline_markdown,
)
from quire_model.marks import Mark, marks_within

LIST_INDENT = "    "
_PLAIN_NUMBER = re.compile(r"\d{1,9}[.)]")
_PLAIN_CELL = re.compile(r"[A-Za-z0-9 .,:/%$()+-]*")  # Most cells, which need no closer look.
_LANGUAGE = re.compile(r"[\w+#.-]{1,32}")


def block_markdown(block: Block) -> str:
    if block.role == "code":
        fence = fence_for(block.text, 3)
        language = block.code_language if _LANGUAGE.fullmatch(block.code_language or "") else ""
        return f"{fence}{language}\n{block.text}\n{fence}"
    if block.role == "formula" and block.code_language == "latex":
        fence = fence_for(block.text, 3)
        return f"{fence}math\n{block.text}\n{fence}"
    if block.role == "heading":
        marks = [mark for mark in block.marks if mark.kind not in ("bold", "italic", "underline")]
        title = re.sub(r"#(?=#*$)", r"\\#", inline_markdown(block.text, marks).strip(), count=1)
        return f"{'#' * (block.heading_level or 1)} {title}"
    if "\n" in block.text and not block.list_item:
        lines = map(guard_line_start, _lines(block.text, block.marks))
        return "  \n".join(filter(None, lines))
    line = guard_line_start(inline_markdown(block.text, block.marks))
    return _list_prefix(block.list_item) + line if block.list_item else line


def _list_prefix(item: ListItem) -> str:
    indent = LIST_INDENT * item.level
    if item.continuation:
        return indent + LIST_INDENT
    if not item.ordered:
        return f"{indent}- "
    if _PLAIN_NUMBER.fullmatch(item.marker):
        return f"{indent}{item.marker} "
    # Markdown has no "(b)" or "iv.", and a citation of clause (b) must still find it.
    return f"{indent}- {escape(item.marker)} " if item.marker else f"{indent}{item.number or 1}. "


def table_markdown(table: Table) -> str:
    """Return pipes, or HTML when cells span."""
    if any(cell.row_span > 1 or cell.column_span > 1 for cell in table.cells):
        return _html_table(table)
    header, *body = map(pipe_row, table.grid(cell_markdown))
    return "\n".join([header, pipe_rule(table.column_count), *body])


def cell_markdown(cell: Cell) -> str:
    """Return a cell as one line for `pipe_row`."""
    if not cell.marks and _PLAIN_CELL.fullmatch(cell.text):
        return cell.text
    return "<br>".join(_lines(cell.text, cell.marks)).replace("|", "\\|")


def _lines(text: str, marks: Sequence[Mark]) -> Iterator[str]:
    start = 0
    for line in text.split("\n"):
        yield inline_markdown(line, marks and marks_within(marks, start, start + len(line)))
        start += len(line) + 1


def is_plain(table: Table) -> bool:
    """Tell at one look whether padded rows can show every cell's text as it is."""
    text = " ".join([cell.text for cell in table.cells])
    return "|" not in text and escape(text) == text and not any(c.marks for c in table.cells)


def pipe_row(cells: Sequence[str], compact: bool = False) -> str:
    """Replies are `compact`, since padding costs the reader tokens."""
    return f"|{'|'.join(cells)}|" if compact else f"| {' | '.join(cells)} |"


def pipe_rule(column_count: int, compact: bool = False) -> str:
    return "|" + ("-|" if compact else "---|") * column_count


def _html_table(table: Table) -> str:
    starts = {(cell.row, cell.column): cell for cell in table.cells}
    covered = {
        (cell.row + down, cell.column + across)
        for cell in table.cells
        for down in range(cell.row_span)
        for across in range(cell.column_span)
    }
    lines = ["<table>"]
    for row in range(1, table.row_count + 1):
        tag = "th" if row <= table.header_rows else "td"
        cells = (
            _html_cell(starts.get((row, column)) or Cell(row, column, ""), tag)
            for column in range(1, table.column_count + 1)
            if (row, column) in starts or (row, column) not in covered
        )
        lines.append(f"<tr>{''.join(cells)}</tr>")
    return "\n".join([*lines, "</table>"])


def _html_cell(cell: Cell, tag: str) -> str:
    spans = (("rowspan", cell.row_span), ("colspan", cell.column_span))
    attributes = "".join(f' {name}="{count}"' for name, count in spans if count > 1)
    return f"<{tag}{attributes}>{inline_html(cell.text, cell.marks)}</{tag}>"


def annotation_markdown(annotation: Annotation) -> str:
    source = " by ".join(filter(None, (annotation.subtype, annotation.author)))
    quoted = f' on "{annotation.quoted_text}"' if annotation.quoted_text else ""
    remark = f": {annotation.text}" if annotation.text else ""
    return "> " + guard_line_start(escape(source + quoted + remark))


def join_elements(elements: Iterable[Element]) -> Iterator[str]:
    """Yield the clean Markdown of each element, with the separator that goes before it."""
    separator, depth = "", -1
    for element in elements:
        if not (markdown := clean_element(element)):
            continue
        item = element.list_item if isinstance(element, Block) else None
        if item:
            # An indent with no list item above it would read as code.
            level = min(item.level + item.continuation, depth + 1)
            markdown = LIST_INDENT * level + markdown.lstrip(" ")
            if depth >= level and not item.continuation:
                separator = ""
            depth = level - item.continuation
        else:
            depth = -1
        yield f"{separator}{markdown}\n"
        separator = "\n"


def clean_element(element: Element) -> str:
    """Return one element's clean Markdown, which is empty where a neighbour already says it all."""
    match element:
        case Block():
            return block_markdown(element)
        case Table():
            return table_markdown(element)
        case Figure():
            # Only on a PDF's page does the caption stand beside the figure as a block too.
            words = " ".join(element.labels) if element.box else element.text
            return guard_line_start(escape(words))
        case Annotation():
            return annotation_markdown(element) if element.text else ""
        case Link():
            return ""
