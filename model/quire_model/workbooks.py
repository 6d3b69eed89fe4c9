"""Jobs that write or edit a workbook, and the specs that the tools accept for them."""

from typing import Annotated, Any, ClassVar, Literal

import msgspec
from msgspec import Meta

from quire_model.elements import Count, Record
from quire_model.jobs import WriterJob
from quire_model.presets import FontName, FontSize, Preset, color_of, preset_named

# A cell is text, a number, a boolean, None or a `CellSpec` as a dict. The worker converts the
# dicts, because it can then name the cell that is wrong.
Rows = list[list[Any]]
NumberFormat = Annotated[str, Meta(min_length=1, max_length=255)]
ChartKind = Literal["column", "bar", "line", "area", "pie", "doughnut", "scatter"]
Note = Annotated[str, Meta(max_length=2000)]
SheetName = Annotated[str, Meta(max_length=255)]

MAX_LISTED_CELLS = 20
MAX_SHOWN_CELLS = 200


class Spec(msgspec.Struct, kw_only=True, rename="camel"):
    """Base of what a tool's arguments hold."""


class CellSpec(Spec, forbid_unknown_fields=True):
    """A cell that is more than a plain value. `f` is MCP Document Processor's `formula`."""

    value: str | int | float | bool | None = None
    formula: str | None = None
    f: str | None = None
    date: str | None = None
    format: NumberFormat | None = None
    bold: bool | None = None
    color: str | None = None
    fill: str | None = None


class ChartSpec(Spec):
    type: ChartKind = "column"
    range: Annotated[
        str | None, Meta(description="Header row and labels first: A1:C9 or A1:A9,D1:D9")
    ] = None
    title: str | None = None
    at: str | None = None


class SheetSpec(Spec, kw_only=True):
    name: str = ""
    data: Rows
    column_formats: dict[str, NumberFormat] = {}
    table: bool = False
    freeze_header: bool = True
    charts: Annotated[list[ChartSpec], Meta(max_length=20)] = []


class CellEdit(Spec):
    """One `value` for every cell of the range, or `values` laid out from its first cell."""

    range: str
    value: Any = msgspec.UNSET
    values: Rows | None = None


class SortKey(Spec):
    SET_BY_A_TEXT: ClassVar = "column"

    column: str
    descending: bool = False


class FontChoice(Spec):
    family: FontName | None = None
    size: FontSize | None = None
    color: str | None = None
    bold: bool | None = None


class SheetStyle(Spec):
    """The `style` argument. Rows and columns count from 0."""

    font: FontChoice = msgspec.field(default_factory=FontChoice)
    column_widths: dict[str, Annotated[float, Meta(ge=0, le=255)]] = {}
    row_heights: dict[str, Annotated[float, Meta(ge=0, le=409)]] = {}
    header_bold: bool | None = None
    header_size: FontSize | None = None
    header_color: str | None = None
    header_background: str | None = None
    zebra_color: str | None = None


class Lettering(msgspec.Struct, frozen=True):
    family: str
    size: float
    color: str
    bold: bool
    background: str | None = None


class Theme(msgspec.Struct, frozen=True, kw_only=True):
    """A preset with the `style` argument laid over it."""

    preset: Preset
    body: Lettering
    header: Lettering
    zebra_color: str


def theme_of(preset_name: str | None, style: SheetStyle) -> Theme:
    preset = preset_named(preset_name)
    font, excel = style.font, preset.excel
    family = font.family or preset.font.family
    background = style.header_background or excel.header_fill
    return Theme(
        preset=preset,
        body=Lettering(
            family,
            font.size or preset.font.size,
            color_of(font.color or preset.font.color),
            bool(font.bold),
        ),
        header=Lettering(
            family,
            style.header_size or excel.header_size,
            color_of(style.header_color or excel.header_color),
            style.header_bold is not False,
            background and color_of(background),
        ),
        zebra_color=color_of(style.zebra_color or excel.zebra_fill),
    )


class WriteWorkbook(WriterJob, kw_only=True):
    """Gives a `WrittenWorkbook`."""

    method = "write"
    format: str = "xlsx"
    sheets: list[SheetSpec]
    preset: str | None = None
    style: SheetStyle = msgspec.field(default_factory=SheetStyle)
    title: str = ""
    description: str = ""


class AppendRows(msgspec.Struct, tag="append-rows"):
    sheet: str
    rows: Rows


class AppendSheet(msgspec.Struct, tag="append-sheet"):
    spec: SheetSpec


class ReplaceSheet(msgspec.Struct, tag="replace-sheet"):
    sheet: str
    spec: SheetSpec


class SetCells(msgspec.Struct, tag="set-cells"):
    sheet: str | None  # For the ranges that name none.
    cells: list[CellEdit]


class InsertLines(msgspec.Struct, tag="insert"):
    sheet: str | None
    range: str


class DeleteLines(msgspec.Struct, tag="delete"):
    sheet: str | None
    range: str


class SortRows(msgspec.Struct, tag="sort"):
    sheet: str | None
    range: str
    by: list[SortKey]


class RenameSheet(msgspec.Struct, tag="rename-sheet"):
    sheet: str
    new_name: str


class DeleteSheet(msgspec.Struct, tag="delete-sheet"):
    sheet: str


class AddChart(msgspec.Struct, tag="add-chart"):
    sheet: str
    chart: ChartSpec


class Recalculate(msgspec.Struct, tag="recalculate"):
    pass


CellsEdit = AppendRows | AppendSheet | ReplaceSheet | SetCells
StructureEdit = InsertLines | DeleteLines | SortRows | RenameSheet | DeleteSheet
WorkbookEdit = CellsEdit | StructureEdit | AddChart | Recalculate


class EditWorkbook(WriterJob, kw_only=True):
    """Gives a `WrittenWorkbook`. With no `edit`, it only describes the source.

    New content takes the file's own styles, unless `preset` or `style` asks for others.
    """

    method = "edit"
    format: str = "xlsx"
    source: bytes
    edit: WorkbookEdit | None
    show: tuple[str, ...] = ()  # Ranges, whose values are wanted from before and after the edit.
    preset: str | None = None
    style: SheetStyle = msgspec.field(default_factory=SheetStyle)


class SheetSize(Record, kw_only=True):
    name: SheetName
    rows: Count
    columns: Count


class Change(Record, kw_only=True):
    """The cells of one sheet that an edit wrote."""

    sheet: SheetName
    range: Annotated[str, Meta(max_length=32)]
    cells: Count


class CellDifference(Record, kw_only=True, omit_defaults=False):
    """A formula shows with its result, as `=A1*2 → 8`, and a date in ISO form. None is empty."""

    cell: Note
    before: Note | int | float | bool | None
    after: Note | int | float | bool | None


class Differences(Record, kw_only=True):
    cells: Annotated[list[CellDifference], Meta(max_length=MAX_SHOWN_CELLS)] = []  # noqa: RUF012
    unlisted: Count = 0


class WrittenWorkbook(Record, kw_only=True):
    """`sheets` is the state before an edit, and what was written by a create."""

    data: bytes
    sheets: Annotated[list[SheetSize], Meta(max_length=50_000)]
    changes: Annotated[tuple[Change, ...], Meta(max_length=10_000)] = ()
    replaced: Differences = msgspec.field(default_factory=Differences)
    followed: Differences = msgspec.field(default_factory=Differences)  # Outside `changes`.
    shown: Differences = msgspec.field(default_factory=Differences)
    summary: Note = ""  # Of an edit that has no `changes`.
    formulas_computed: Count = 0
    warnings: Annotated[tuple[Note, ...], Meta(max_length=100)] = ()


WorkbookJob = WriteWorkbook | EditWorkbook
