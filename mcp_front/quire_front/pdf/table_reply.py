"""One reply of `pdf_get_element` on a table: as many whole rows as fit, under their header."""

from collections.abc import Callable

import msgspec

from quire_front.pdf.base import Position, Wire
from quire_front.pdf.budget import Budget, BudgetReport, Estimators, Usage, largest_fitting
from quire_front.pdf.element_types import Bounds, ElementView, TableView
from quire_front.pdf.envelope import Envelope, Omission, Result, Summary, fitting
from quire_front.pdf.slices import slice_of
from quire_front.tool import Arguments
from quire_model.errors import Code, QuireError

_NO_ROWS = range(0)


class TableSelection(Arguments, kw_only=True):
    row_start: Position | None = None
    row_end: Position | None = None
    column_start: Position | None = None
    column_end: Position | None = None
    include_headers: bool = True

    def rows_and_columns(self, table: TableView) -> tuple[range, range]:
        rows = range(self.row_start or 1, (self.row_end or table.total_rows) + 1)
        columns = range(self.column_start or 1, (self.column_end or table.total_columns) + 1)
        if (
            not rows
            or not columns
            or rows[-1] > table.total_rows
            or columns[-1] > table.total_columns
        ):
            raise QuireError(
                Code.INVALID_TABLE_SELECTION,
                f"Select forwards, in {table.total_rows} rows by {table.total_columns} columns.",
            )
        return rows, columns


class DeliveredSelection(Bounds):
    context_rows: list[int]
    partial: bool
    total_rows: int
    total_columns: int


class ElementData(Wire):
    element: ElementView
    table_selection: DeliveredSelection | None = None


class TableReply(msgspec.Struct):
    table: TableView
    rows: range  # Those still to deliver.
    columns: range
    repeats_header: bool  # Only for a selection that starts below it.
    budget: Budget
    blank: Envelope
    issue_cursor: Callable[[int], str]

    def fitted(self) -> Result:
        context = range(1, self.table.header_rows + 1) if self.repeats_header else _NO_ROWS
        result = self._most_rows(context, [])
        if result is None and context:
            no_header = Omission(f"{self.table.id}:header-context", "header_context_exceeds_budget")
            result = self._most_rows(_NO_ROWS, [no_header])
        if result is None:
            too_big = Omission(f"{self.table.id}:row:{self.rows.start}", "table_row_exceeds_budget")
            result = self._result(_NO_ROWS, _NO_ROWS, [too_big])
        return fitting(result)

    def _most_rows(self, context: range, omissions: list[Omission]) -> Result | None:
        return largest_fitting(
            len(self.rows), lambda n: self._result(context, self.rows[:n], omissions)
        )

    def _result(self, context: range, wanted: range, omissions: list[Omission]) -> Result | None:
        table, columns = self.table, self.columns
        part = slice_of(table, context, wanted, columns)
        covered = wanted or self.rows[:1]  # A skipped row is progress too.
        is_last = covered[-1] == self.rows[-1]
        delivered = DeliveredSelection(
            covered[0],
            covered[-1],
            columns[0],
            columns[-1],
            context_rows=list(context),
            partial=(len(wanted), len(columns)) != (table.total_rows, table.total_columns),
            total_rows=table.total_rows,
            total_columns=table.total_columns,
        )
        usage = Usage(pages=1, tables=1, table_rows=len(part.rows), table_cells=len(part.cells))
        envelope = self.blank.filled(
            None if is_last else self.issue_cursor(covered[-1] + 1),
            data=ElementData(part, delivered),
            omissions=omissions,
            budget=BudgetReport(self.budget, usage, Estimators(table="serialized_whole_rows")),
        )
        return Result(envelope, Summary(element_id=table.id)).within(self.budget.max_bytes)
