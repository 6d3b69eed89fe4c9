"""Where new cells get their styles: from a preset, or from the cells that the file already has."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

from quire_model.errors import Code, QuireError
from quire_model.places import parse_area
from quire_model.workbooks import Lettering, SheetStyle, Theme, theme_of
from quire_worker.formats.xlsx.write.contents import checked_format
from quire_worker.formats.xlsx.write.filling import Look
from quire_worker.formats.xlsx.write.sheet import Sheet
from quire_worker.formats.xlsx.write.styles import Edges, Restyle, Styles
from quire_worker.formats.xlsx.write.workbook import Workbook, listed
from quire_worker.sheets.number_formats import GENERAL

GRID_COLOR = "D9D9D9"
_TOTALS = Restyle(bold=True, edges=Edges(GRID_COLOR, "double", "595959", top_color="595959"))


class Bands(NamedTuple):
    """The styles of a column: its header, its first row below that, and every second one."""

    header: int
    body: int
    stripe: int

    def at(self, rows_below_header: int) -> int:
        if not rows_below_header:
            return self.header
        return self.body if rows_below_header % 2 else self.stripe


class StyleRequest(NamedTuple):
    """A caller's `stylePreset` and `style`."""

    preset: str | None
    style: SheetStyle

    @property
    def theme(self) -> Theme:
        return theme_of(self.preset, self.style)

    def bands(self, styles: Styles, own: Bands | None) -> Bands:
        """Return the file's `own` styles, with what the caller asked for laid over them."""
        if own is None or self.preset:
            return _themed(styles, self.theme, own or Bands(0, 0, 0))
        style, font, theme = self.style, self.style.font, self.theme
        body = Restyle(None, font.family, font.size, font.bold, font.color and theme.body.color)
        header = Restyle(
            family=font.family,
            size=style.header_size,
            bold=style.header_bold,
            color=style.header_color and theme.header.color,
            fill=style.header_background and theme.header.background,
        )
        stripe = body._replace(fill=style.zebra_color and theme.zebra_color)
        return Bands(*map(styles.derive, own, (header, body, stripe)))


def _themed(styles: Styles, theme: Theme, base: Bands) -> Bands:
    header, table = theme.header, theme.preset.table
    # Lines as dark as a document's would drown a sheet's many small cells.
    grid = GRID_COLOR if header.background else "A6A6A6"
    rule = header.color if _is_light(header.background) else table.border_color
    heading = _lettered(header)._replace(
        edges=Edges(header.background or grid, "medium", rule), horizontal="center"
    )
    body = _lettered(theme.body)._replace(edges=Edges(grid))
    changes = (heading, body, body._replace(fill=theme.zebra_color))
    return Bands(*map(styles.derive, base, changes))


def _lettered(lettering: Lettering) -> Restyle:
    return Restyle(
        family=lettering.family,
        size=lettering.size,
        bold=lettering.bold,
        color=lettering.color,
        fill=lettering.background or "",
        wrapped=True,
    )


def _is_light(color: str | None) -> bool:
    return color is None or min(bytes.fromhex(color)) > 200


def column_bands(styles: Styles, sheet: Sheet, header_row: int, column: int) -> Bands:
    header, body, second, third = (sheet.style(header_row + n, column) for n in range(4))
    if header_row + 1 not in sheet.rows:
        body = styles.derive(body, Restyle(family=styles.font(header).family))
    is_striped = header_row + 2 in sheet.rows and styles.fill_id(second) != styles.fill_id(body)
    if header_row + 3 in sheet.rows:
        is_striped = is_striped and styles.fill_id(third) == styles.fill_id(body)
    plain = Restyle(literal=False)
    return Bands(*(styles.derive(s, plain) for s in (header, body, second if is_striped else body)))


def without_formats(styles: Styles, bands: Bands) -> Bands:
    """Number formats belong to a column's content, so they do not carry over to another."""
    return Bands(*(styles.derive(style, Restyle(number_format=GENERAL)) for style in bands))


def existing_bands(book: Workbook) -> Bands | None:
    """Return the look of the first sheet that starts with a header row in a style of its own."""
    styles = book.styles
    for sheet in book.sheets():
        area = sheet.used_area()
        if area and area.bottom > area.top and len(sheet.filled_columns(area.top)) > 1:
            bands = column_bands(styles, sheet, area.top, sheet.filled_columns(area.top)[0])
            is_filled = styles.fill_id(bands.header) != styles.fill_id(bands.body)
            if is_filled or styles.font(bands.header).bold > styles.font(bands.body).bold:
                return without_formats(styles, bands)
    return None


def sheet_look(
    styles: Styles, columns: Sequence[Bands], formats: Mapping[int, str], totals_row: int | None
) -> Look:
    """Return the look of a sheet whose first row is its header."""

    @cache
    def bands_of(column: int) -> Bands:
        header, *body = columns[column - 1]
        formatted = Restyle(number_format=formats.get(column))
        return Bands(header, *(styles.derive(style, formatted) for style in body))

    def look(row: int, column: int) -> int:
        bands = bands_of(column)
        return styles.derive(bands.body, _TOTALS) if row == totals_row else bands.at(row - 1)

    return look


def column_formats(formats: Mapping[str, str], headers: Sequence[object]) -> dict[int, str]:
    try:
        return {column_for(key, headers): checked_format(code) for key, code in formats.items()}
    except ValueError as error:
        raise QuireError(Code.INVALID_ARGUMENTS, f"columnFormats: {error}.") from None


def column_for(key: str, headers: Sequence[object]) -> int:
    """Return the column that a header, a letter or an index from 0 stands for."""
    names = [str(header).strip().lower() for header in headers]
    if key.strip().lower() in names:
        return names.index(key.strip().lower()) + 1
    if key.isdecimal() and int(key) < len(headers):
        return int(key) + 1
    if key.isalpha() and (area := parse_area(f"{key}1")) and area.left <= len(headers):
        return area.left
    raise QuireError(
        Code.INVALID_ARGUMENTS,
        f"{key[:40]!r} is not a column. Give a letter, an index from 0, or one of the headers: "
        f"{listed([str(header)[:40] for header in headers], 20)}.",
    )
