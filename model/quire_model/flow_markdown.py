"""The clean Markdown of a document that has parts instead of pages."""

from collections.abc import Iterable, Iterator

from quire_model.continuation import join_tables
from quire_model.elements import Element, Table
from quire_model.markdown import join_elements
from quire_model.office import Part

# Slices are joined up to this size, which bounds memory. A longer table starts again, with its
# header.
MAX_JOINED_POSITIONS = 200_000


def clean_flow_pieces(parts: Iterable[Part]) -> Iterator[str]:
    return join_elements(_with_slices_joined(parts))


def _with_slices_joined(parts: Iterable[Part]) -> Iterator[Element]:
    slices: list[Table] = []
    positions = 0
    for entry in (entry for part in parts for entry in part.body):
        element = entry.element
        if slices and not (
            entry.continued
            and isinstance(element, Table)
            and element.column_count == slices[0].column_count
            and positions < MAX_JOINED_POSITIONS
        ):
            yield join_tables(slices)
            slices, positions = [], 0
        if isinstance(element, Table):
            slices.append(element)
            positions += element.row_count * element.column_count
        else:
            yield element
    if slices:
        yield join_tables(slices)
