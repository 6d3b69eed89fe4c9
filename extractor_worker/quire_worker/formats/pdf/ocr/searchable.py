"""A copy of a PDF in which the scanned pages carry invisible text, typeset by OCRmyPDF.

The pages are read by the same code as for extraction, so this needs no system program either.
Nothing that is already in the file is drawn again or compressed again.
"""

import tempfile
from pathlib import Path

import ocrmypdf
import pymupdf
from ocrmypdf.font import MultiFontManager
from ocrmypdf.fpdf_renderer import Fpdf2PdfRenderer
from ocrmypdf.models.ocr_element import BoundingBox, OcrClass, OcrElement

from quire_model.errors import Code, QuireError
from quire_model.geometry import Box
from quire_model.jobs import SearchablePdf
from quire_worker.assignment import Assignment
from quire_worker.formats.pdf.content import transformed
from quire_worker.formats.pdf.content_reader import read_content
from quire_worker.formats.pdf.decompression import check_expansion
from quire_worker.formats.pdf.native.objects import as_integer, catalog, get
from quire_worker.formats.pdf.ocr.policy import is_scan
from quire_worker.formats.pdf.ocr.recognition import recognise
from quire_worker.formats.pdf.ocr.results import Recognition
from quire_worker.formats.pdf.opening import open_pdf
from quire_worker.ocr.phrases import Phrase

_APPEND_ONLY_FLAG = 2  # Of a form's /SigFlags: saving anew would break a signature.


def make_searchable(assignment: Assignment, language: str) -> SearchablePdf:
    document = open_pdf(assignment)  # A copy of its own, since this one is changed.
    if as_integer(get(catalog(document), "AcroForm/SigFlags")) & _APPEND_ONLY_FLAG:
        raise QuireError(
            Code.DOCUMENT_SIGNED,
            "The PDF is digitally signed, and a text layer would break the signature. "
            "Print it to a new PDF and use that.",
        )
    fonts = MultiFontManager(Path(ocrmypdf.__file__).parent / "data")
    recognised = []
    for page in document:
        check_expansion(page, assignment.limits.max_decompressed_bytes)
        if not is_scan(read_content(page)):
            continue
        found = recognise(page, Box(*page.rect), language, is_scan=True)
        if found.is_accepted:
            _lay_over(page, _text_layer(page, found, fonts), found)
            recognised.append(page.number + 1)
    if not recognised:
        return SearchablePdf(data=assignment.path.read_bytes(), recognised_pages=())
    data = document.tobytes(garbage=1, encryption=pymupdf.PDF_ENCRYPT_KEEP)
    return SearchablePdf(data=data, recognised_pages=tuple(recognised))


def _text_layer(
    page: pymupdf.Page, found: Recognition, fonts: MultiFontManager
) -> pymupdf.Document:
    """Return a page of nothing but the text, upright and straight."""
    width, height = page.rect.width * found.zoom, page.rect.height * found.zoom
    frame = (
        BoundingBox(0, 0, height, width) if found.turn % 180 else BoundingBox(0, 0, width, height)
    )
    lines = [
        OcrElement(
            OcrClass.LINE,
            _bounds(phrase),
            children=[
                OcrElement(OcrClass.WORD, _bounds(word), text=word.text)
                for word in phrase.words or [phrase]
            ],
        )
        for phrase in found.phrases
    ]
    sheet = OcrElement(OcrClass.PAGE, frame, children=lines)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "layer.pdf")
        Fpdf2PdfRenderer(sheet, 72 * found.zoom, fonts).render(path)
        return pymupdf.open(stream=path.read_bytes())


def _lay_over(page: pymupdf.Page, layer: pymupdf.Document, found: Recognition) -> None:
    """Turn the layer as the scan is turned. It is scaled to fill the box, so that must fit it."""
    box = found.skew.turned(Box(*page.rect)) if found.skew else Box(*page.rect)
    box = transformed(box, page.derotation_matrix)
    rotation, skew = page.rotation, found.skew.degrees if found.skew else 0
    page.set_rotation(0)
    target = pymupdf.Rect(box.left, box.top, box.right, box.bottom)
    page.show_pdf_page(target, layer, rotate=rotation - found.turn - skew)
    page.set_rotation(rotation)


def _bounds(phrase: Phrase) -> BoundingBox:
    box = phrase.box
    return BoundingBox(box.left, box.top, box.right, box.bottom)
