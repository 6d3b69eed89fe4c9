"""Office files from snippets of their XML, and their entries as a worker reads them."""

import io
import zipfile

import msgspec
import xlsxwriter

from quire_limits.pool import Subject
from quire_model.elements import Table
from quire_model.formats import format_of
from quire_model.jobs import Describe, ParseLimits
from quire_model.parts import Info, Part
from quire_worker.assignment import Assignment
from tests.support.parts import answers

OOXML = "http://schemas.openxmlformats.org"
NAMESPACES = (
    f'xmlns:w="{OOXML}/wordprocessingml/2006/main" xmlns:m="{OOXML}/officeDocument/2006/math" '
    f'xmlns:r="{OOXML}/officeDocument/2006/relationships" xmlns:a="{OOXML}/drawingml/2006/main" '
    f'xmlns:mc="{OOXML}/markup-compatibility/2006" xmlns:c="{OOXML}/drawingml/2006/chart"'
)


def zipped(parts):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content, zipfile.ZIP_STORED if name == "mimetype" else None)
    return buffer.getvalue()


def patched(data, old, new):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    assert any(old.encode() in content for content in parts.values())
    return zipped({n: content.replace(old.encode(), new.encode()) for n, content in parts.items()})


def relationships(targets):
    links = "".join(
        f'<Relationship Id="{kind}" Target="{target}" '
        f'Type="{OOXML}/officeDocument/2006/relationships/{kind}"/>'
        for kind, target in targets.items()
    )
    return f'<Relationships xmlns="{OOXML}/package/2006/relationships">{links}</Relationships>'


def word_part(kind, xml):
    root = {"header": "hdr", "footer": "ftr"}.get(kind, kind)
    return f"<w:{root} {NAMESPACES}>{xml}</w:{root}>"


def docx(body, **parts):
    """Each further part is related under its keyword, which is also the relationship's ID."""
    main = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
    default = f'<Default Extension="xml" ContentType="{main}"/>'
    links = "application/vnd.openxmlformats-package.relationships+xml"
    default += f'<Default Extension="rels" ContentType="{links}"/>'
    types = f'<Types xmlns="{OOXML}/package/2006/content-types">{default}</Types>'
    return zipped(
        {
            "[Content_Types].xml": types,
            "_rels/.rels": relationships({"officeDocument": "word/document.xml"}),
            "word/_rels/document.xml.rels": relationships({kind: f"{kind}.xml" for kind in parts}),
            "word/document.xml": f"<w:document {NAMESPACES}><w:body>{body}</w:body></w:document>",
        }
        | {f"word/{kind}.xml": word_part(kind, xml) for kind, xml in parts.items()}
    )


def run(text, look=""):
    return f"<w:r><w:rPr>{look}</w:rPr><w:t>{text}</w:t></w:r>"


def p(content, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{content if '<' in content else run(content)}</w:p>"


def heading(text, level=1):
    return p(text, f'<w:pStyle w:val="Heading{level}"/>')


def tc(content, properties=""):
    blocks = content if "<w:p>" in content else p(content)
    return f"<w:tc><w:tcPr>{properties}</w:tcPr>{blocks}</w:tc>"


def tbl(*rows):
    cells = ("".join(c if c.startswith("<w:tc>") else tc(c) for c in row) for row in rows)
    return f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in cells)}</w:tbl>"


def xlsx(fill, **options):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True, **options}) as book:
        fill(book, book.add_worksheet("Q3"))
    return buffer.getvalue()


class Read:
    def __init__(self, folder, name, data, **limits):
        (folder / name).write_bytes(data)
        assignment = Assignment(folder / name, limits=ParseLimits(**limits))
        results = answers(Describe(), assignment, Subject(folder / name, format_of(name)))
        frames = [msgspec.msgpack.encode(r) for r in results]
        *self.parts, self.info = (msgspec.msgpack.decode(f, type=Part | Info) for f in frames)
        self.largest_frame = max(map(len, frames))
        self.entries = [entry for part in self.parts for entry in part.entries]
        self.elements = [entry.element for entry in self.entries]
        self.tables = [e for e in self.elements if isinstance(e, Table) and e.layer == "body"]

    def texts(self, layer="body"):
        return [element.text for element in self.elements if element.layer == layer]
