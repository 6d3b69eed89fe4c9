"""Mail, books, pictures and binary containers, made from their parts."""

import io
import struct
from email.message import EmailMessage

import pymupdf
from PIL import Image

from tests.support.office import zipped


def eml(subject="Delivery", body="See the files.", html=None, attachments=()):
    """An attachment is a name with bytes, or a message."""
    message = EmailMessage()
    message["From"], message["To"] = "Depot <depot@example.org>", "office@example.org"
    message["Subject"], message["Date"] = subject, "Mon, 02 Mar 2026 09:00:00 +0100"
    message.set_content(body)
    if html:
        message.add_alternative(html, "html")
    for name, data in attachments:
        message.add_attachment(data, "application", "octet-stream", filename=name)
    for number, part in enumerate(message.walk()):
        if part.is_multipart():
            part.set_boundary(f"part{number}")
    return message.as_bytes()


def epub(*pages, **others):
    names = [f"page{number}.xhtml" for number in range(len(pages))]
    items = "".join(f'<item id="{name}" href="text/{name}"/>' for name in names)
    spine = "".join(f'<itemref idref="{name}"/>' for name in names)
    parts = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container><rootfile full-path="book/a.opf"/></container>',
        "book/a.opf": f"<package><manifest>{items}</manifest><spine>{spine}</spine></package>",
    }
    for name, page in reversed(list(zip(names, pages, strict=True))):
        parts[f"book/text/{name}"] = f"<html><head><title/></head><body>{page}</body></html>"
    return zipped(parts | others)


def printed(*lines, size=(420, 150)):
    """Return a picture of some lines of text."""
    with pymupdf.open() as pdf:
        page = pdf.new_page(width=size[0], height=size[1])
        page.insert_text((30, 50), "\n".join(lines), fontsize=14, lineheight=1.8)
        return page.get_pixmap(dpi=150).pil_image()


def saved(image, kind="PNG", **options):
    image.save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()


def photograph(seed=0, size=(900, 600)):
    """Return soft patches of colour, with no text."""
    colors = bytes((seed * 31 + at * at * 7) % 200 for at in range(12 * 8 * 3))
    return Image.frombytes("RGB", (12, 8), colors).resize(size, Image.Resampling.BICUBIC)


def xlsb(rows, name="Q3"):
    def record(kind, data=b""):
        def spelled(value):
            return (
                bytes([value])
                if value < 128
                else bytes([value % 128 + 128]) + spelled(value // 128)
            )

        return spelled(kind) + spelled(len(data)) + data

    def wide(text):
        return struct.pack("<I", len(text.encode("utf-16-le")) // 2) + text.encode("utf-16-le")

    cells = b""
    for number, row in enumerate(rows):
        cells += record(0, struct.pack("<I", number) + bytes(13))
        for column, value in enumerate(row):
            kind, data = (
                (6, wide(value)) if isinstance(value, str) else (5, struct.pack("<d", value))
            )
            cells += record(kind, struct.pack("<II", column, 0) + data)
    size = record(0x94, struct.pack("<4I", 0, len(rows), 0, max(map(len, rows))))
    tab = record(0x9C, struct.pack("<II", 0, 1) + wide("rId1") + wide(name))
    sheet = (record(0x81), size, record(0x91), cells, record(0x92), record(0x82))
    links = (
        '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
        '<Relationship Id="rId1" Type="http://schemas.openxmlformats.org/officeDocument/2006/'
        'relationships/{}" Target="{}"/></Relationships>'
    )
    return zipped(
        {
            "[Content_Types].xml": "<Types/>",
            "_rels/.rels": links.format("officeDocument", "xl/workbook.bin"),
            "xl/_rels/workbook.bin.rels": links.format("worksheet", "worksheets/sheet1.bin"),
            "xl/workbook.bin": record(0x83) + record(0x8F) + tab + record(0x90) + record(0x84),
            "xl/worksheets/sheet1.bin": b"".join(sheet),
        }
    )


def compound_file(streams):
    """Write streams, which are bytes, and storages, which are dictionaries of the same."""
    free, end = 0xFFFFFFFF, 0xFFFFFFFE
    entries, small, small_chain, sectors, chain = [], bytearray(), [], bytearray(), []

    def store(data, pool, links, size):
        first, count = len(links), -(-len(data) // size)
        links += [*range(first + 1, first + count), end][:count]
        pool += data.ljust(count * size, b"\0")
        return first if count else end

    def add(name, content):
        entries.append(
            entry := {"name": name, "right": free, "child": free, "start": end, "size": 0}
        )
        index, entry["kind"] = len(entries) - 1, 1 if isinstance(content, dict) else 2
        if isinstance(content, dict):
            holder, key = entry, "child"
            for inner in sorted(content, key=lambda it: (len(it), it.upper())):
                holder[key] = add(inner, content[inner])
                holder, key = entries[holder[key]], "right"
        else:
            place = (small, small_chain, 64) if len(content) < 4096 else (sectors, chain, 512)
            entry["start"], entry["size"] = store(content, *place), len(content)
        return index

    def numbers(values, count):
        return struct.pack(f"<{count}I", *values, *[free] * (count - len(values)))

    add("Root Entry", streams)
    entries[0].update(kind=5, start=store(bytes(small), sectors, chain, 512), size=len(small))
    small_count = -(-len(small_chain) // 128)
    small_start = store(numbers(small_chain, 128 * small_count), sectors, chain, 512)
    directory = b"".join(
        struct.pack(
            "<64sHBB3I36xIQ",
            *(it["name"].encode("utf-16-le"), 2 * len(it["name"]) + 2, it["kind"], 1),
            *(free, it["right"], it["child"], it["start"], it["size"]),
        )
        for it in entries
    )
    directory_start = store(directory, sectors, chain, 512)
    count = -(-len(chain) // 127)
    table = range(len(chain), len(chain) + count)
    head = (
        bytes.fromhex("D0CF11E0A1B11AE1") + bytes(16) + struct.pack("<5H6x", 0x3E, 3, 0xFFFE, 9, 6)
    )
    head += struct.pack("<9I", 0, count, directory_start, 0, 4096, small_start, small_count, end, 0)
    chain += [0xFFFFFFFD] * count
    return head + numbers(table, 109) + bytes(sectors) + numbers(chain, 128 * count)


def outlook_item(subject, body, attachments=(), header_bytes=32):
    """Return the storage of a message. An attachment's content is bytes, or another such."""

    def text(key, value):
        return {f"__substg1.0_{key:04X}001F": value.encode("utf-16-le")}

    sent = struct.pack("<HHIQ", 0x40, 0x39, 0, 134_169_120_000_000_000)
    item = {"__properties_version1.0": bytes(header_bytes) + sent}
    item |= text(0x37, subject) | text(0x1000, body)
    item |= text(0x0C1A, "Dépôt") | text(0x5D01, "depot@example.org")
    item["__recip_version1.0_#00000000"] = text(0x3001, "Office")
    for number, (name, content) in enumerate(attachments):
        kind = "000D" if isinstance(content, dict) else "0102"
        inner = text(0x3707, name) | {f"__substg1.0_3701{kind}": content}
        item[f"__attach_version1.0_#{number:08X}"] = inner
    return item
