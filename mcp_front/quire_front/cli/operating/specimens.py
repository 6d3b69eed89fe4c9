"""Two one-page PDFs for `quire doctor`, spelled out here because the front has no PDF library."""

from quire_model.jobs import Picture

FIGURE = "480215"  # Digits, which OCR reads in any language.
_WIDTH, _HEIGHT = 360, 120


def typed_pdf() -> bytes:
    lines = ("Quire checks that it can read this page.", f"The number to find is {FIGURE} today.")
    shown = " ".join(f"({line}) '" for line in lines)
    font = b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"
    return _pdf(f"BT /R 16 Tf 24 TL 24 96 Td {shown} ET", "Font", font)


def scanned_pdf(jpeg: Picture) -> bytes:
    image = _stream(
        jpeg.data,
        f"/Subtype/Image/Width {jpeg.width}/Height {jpeg.height}"
        "/ColorSpace/DeviceRGB/BitsPerComponent 8/Filter/DCTDecode",
    )
    return _pdf(f"{_WIDTH} 0 0 {_HEIGHT} 0 0 cm /R Do", "XObject", image)


def _stream(data: bytes, entries: str = "") -> bytes:
    return f"<<{entries}/Length {len(data)}>>stream\n".encode() + data + b"\nendstream"


def _pdf(content: str, resource_kind: str, resource: bytes) -> bytes:
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 {_WIDTH} {_HEIGHT}]/Contents 4 0 R"
        f"/Resources<</{resource_kind}<</R 5 0 R>>>>>>".encode(),
        _stream(content.encode()),
        resource,
    ]
    body, size = b"%PDF-1.4\n", len(objects) + 1
    table = f"xref\n0 {size}\n0000000000 65535 f \n"
    for number, item in enumerate(objects, start=1):
        table += f"{len(body):010} 00000 n \n"
        body += b"%d 0 obj\n%b\nendobj\n" % (number, item)
    trailer = f"trailer\n<</Size {size}/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF\n"
    return body + (table + trailer).encode()
