"""Small files that ask for much. In each PDF, page 2 is the bad one between two sound pages."""

import io
import random
import zipfile
import zlib

from fixtures.parts import BIRDS, TIDES, prose, write_prose
from fixtures.sheet import LETTER, Pdf
from tests.support.office import docx, p, patched, xlsx

INNERMOST = "Innermost"
GARBAGE = random.Random(0).randbytes(4096)
_FLATE = "/Filter/FlateDecode"


def _around(spoil, size=LETTER):
    pdf = prose(TIDES).pdf
    spoil(pdf.sheet(size))
    write_prose(pdf.sheet(), BIRDS)
    return bytes(pdf)


def nested_forms(depth, calls):
    """Forms that each call the next `calls` times. The last one shows a word."""

    def spoil(sheet):
        form = "/Subtype/Form/BBox[0 0 612 792]/Resources"
        font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
        inner = sheet.pdf.stream(f"BT /F 12 Tf 72 600 Td ({INNERMOST}) Tj ET", form + font)
        for _ in range(depth - 1):
            inner = sheet.pdf.stream("/X Do " * calls, f"{form}<</XObject<</X {inner}>>>>")
        sheet.use("XObject", "X", inner)
        sheet.raw("/X Do")

    return _around(spoil)


def endless_page():
    """No machine finishes these ten billion calls, and they draw nothing that would fill memory."""

    def spoil(sheet):
        form = "/Subtype/Form/BBox[0 0 612 792]"
        inner = sheet.pdf.stream("", form)
        for _ in range(10):
            inner = sheet.pdf.stream("/X Do " * 10, f"{form}/Resources<</XObject<</X {inner}>>>>")
        sheet.use("XObject", "X", inner)
        sheet.raw("/X Do")

    return _around(spoil)


def million_path_operators():
    def spoil(sheet):
        strokes = "".join(f"{n % 500} {n % 499} m {n % 491} {n % 487} l S\n" for n in range(1000))
        form = sheet.pdf.stream(
            zlib.compress(strokes.encode() * 334), f"/Subtype/Form/BBox[0 0 612 792]{_FLATE}"
        )
        sheet.text(72, 100, INNERMOST)
        sheet.use("XObject", "X", form)
        sheet.raw("/X Do")

    return _around(spoil)


def huge_page():
    return _around(lambda sheet: sheet.text(9000, 9000, INNERMOST, 3000), (200_000, 200_000))


def huge_image():
    """A picture that claims 30 GB of pixels."""

    def spoil(sheet):
        entries = "/Subtype/Image/Width 100000/Height 100000/ColorSpace/DeviceRGB"
        image = sheet.pdf.stream(
            zlib.compress(bytes(2**20)), f"{entries}/BitsPerComponent 8{_FLATE}"
        )
        sheet.text(72, 100, INNERMOST)
        sheet.use("XObject", "X", image)
        sheet.raw("q 500 0 0 500 50 50 cm /X Do Q")

    return _around(spoil)


def cyclic_page_tree():
    """The tree's second kid is the tree itself."""
    pdf = prose(TIDES).pdf
    second = pdf.sheet().reference
    write_prose(pdf.sheet(), BIRDS)
    data = bytes(pdf)
    return data.replace(f" {second} ".encode(), f" {'2 0 R':{len(second)}} ".encode(), 1)


def many_pages(count):
    pdf = Pdf()
    for _ in range(count - 1):
        pdf.sheet()
    write_prose(pdf.sheet(), BIRDS)
    return bytes(pdf)


def word_document():
    return docx(p(TIDES))


def workbook():
    return xlsx(lambda book, sheet: sheet.write("A1", "Rope"))


def zip_bomb(package, part, megabytes):
    """The package with `part` padded by white space, which XML allows after its end."""
    output = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(package)) as sound,
        zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bomb,
    ):
        for name in sound.namelist():
            with bomb.open(name, "w") as member:
                member.write(sound.read(name))
                member.write(b" " * (megabytes * 2**20 if name == part else 0))
    return output.getvalue()


def understating_sizes(package):
    """Make the directory claim that no member is larger than 2,000 bytes."""
    data = bytearray(package)
    position = 0
    while (position := data.find(b"PK\x01\x02", position) + 24) > 23:
        size = int.from_bytes(data[position : position + 4], "little")
        data[position : position + 4] = min(size, 2000).to_bytes(4, "little")
    return bytes(data)


def with_entities(package, root, word, declarations):
    """Declare entities before the element `root`, and use the last, `e9`, in place of `word`."""
    declared = patched(package, f"<{root} ", f"<!DOCTYPE {root} [{declarations}]><{root} ")
    return patched(declared, word, "&e9;")


BILLION_LAUGHS = '<!ENTITY e0 "ha">' + "".join(
    f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9)
)


def billion_cells():
    """A sheet whose stated size, merged range and two values all reach its far corners."""

    def fill(book, sheet):
        sheet.write("A1", "Rope")
        sheet.write("XFD1048576", "Anchor")

    merged = '</sheetData><mergeCells><mergeCell ref="B2:XFC1048575"/></mergeCells>'
    return patched(xlsx(fill), "</sheetData>", merged)
