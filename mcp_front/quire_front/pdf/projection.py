"""Markdown with page and element markers: a deterministic view of the model."""

from collections.abc import Iterable

from quire_front.pdf.element_types import FigureView, Preview, TableView
from quire_front.pdf.element_views import Viewed
from quire_model.elements import Annotation, Block, Cell, Link, Table
from quire_model.markdown import annotation_markdown, block_markdown, clean_element, table_markdown
from quire_model.markdown_text import escape, escape_label, guard_line_start, safe_url

SEPARATOR = "\n\n"


def page_markdown(number: int, items: Iterable[Viewed]) -> str:
    opening = f'<!-- pdf-decompiler page={number} -->\n<a id="page-{number}"></a>'
    return SEPARATOR.join([opening, *map(element_markdown, items)])


def element_markdown(item: Viewed) -> str:
    return f"<!-- pdf-decompiler element={item.view.id} -->\n{_body(item)}"


def _body(item: Viewed) -> str:
    match item.element, item.view:
        case Block() as block, _:
            return block_markdown(block)
        case Table(), TableView() as view:
            return _table(view)
        case figure, FigureView() as view:
            alt = escape_label(view.caption or f"Figure on page {view.page}")
            return SEPARATOR.join(
                filter(None, (f"![{alt}]({view.asset.uri})", clean_element(figure)))
            )
        case Annotation() as annotation, _:
            return annotation_markdown(annotation)
        case Link() as link, _:
            return _link(link)
    raise AssertionError("an element and its view disagree")


def _table(view: TableView) -> str:
    row_count, column_count = len(view.rows), len(view.rows[0])
    cells = tuple(
        Cell(
            cell.row,
            cell.column,
            cell.text,
            min(cell.row_span, row_count - cell.row + 1),
            min(cell.column_span, column_count - cell.column + 1),
        )
        for cell in view.cells
    )
    shown = Table(
        cells=cells, row_count=row_count, column_count=column_count, header_rows=view.header_rows
    )
    if isinstance(view.preview, Preview) and view.preview.partial:
        size = f"{view.total_rows} rows by {view.total_columns} columns"
        return f"{table_markdown(shown)}{SEPARATOR}[Full table: {view.id}; {size}]"
    return table_markdown(shown)


def _link(link: Link) -> str:
    page = link.destination.page if link.destination else None
    target = safe_url(link.url) or (f"#page-{page}" if page and not link.url else None)
    label = link.text or link.url or (f"Page {page}" if page else "Link")
    return f"[{escape_label(label)}]({target})" if target else guard_line_start(escape(label))
