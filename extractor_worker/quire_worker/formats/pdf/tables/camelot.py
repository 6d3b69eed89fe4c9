"""The one adapter to Camelot, which gives a second opinion on a hard table."""

import tempfile
import warnings
from pathlib import Path

import pymupdf

from quire_model.geometry import Box
from quire_model.jobs import Announce

MARGIN_PT = 2.0


def preload() -> None:
    """Import Camelot, so that workers forked afterwards do not each pay for it."""
    import camelot  # noqa: F401


def read_with_camelot(page: pymupdf.Page, box: Box, announce: Announce) -> list[list[str]] | None:
    """Return Camelot's rows for a box on an upright page, or None if it has no opinion."""
    announce("camelot")
    import camelot

    height = page.rect.height
    box = box.grown(MARGIN_PT)
    area = f"{box.left},{height - box.top},{box.right},{height - box.bottom}"
    # A sheet of its own spares Camelot the rest of the file, its password and its crop box.
    with tempfile.TemporaryDirectory() as folder, pymupdf.open() as sheet:
        path = Path(folder, "page.pdf")
        copy = sheet.new_page(width=page.rect.width, height=height)
        copy.show_pdf_page(copy.rect, page.parent, page.number)
        sheet.save(path)
        try:
            with warnings.catch_warnings(action="ignore"):
                found = camelot.read_pdf(str(path), flavor="stream", table_areas=[area])
        except MemoryError:
            raise
        except Exception:  # Its parser fails in many ways, and none says anything about the table.
            return None
    return [list(row) for row in found[0].data] if found else None
