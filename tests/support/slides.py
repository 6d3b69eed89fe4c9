"""Presentations, written as the XML of their slides."""

from tests.support.office import zipped

_OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument.presentationml"
NAMESPACES = (
    'xmlns:p="http://schemas.openxmlformats.org/presentationml/2006/main" '
    f'xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main" xmlns:r="{_OFFICE}"'
)


def frame(left, top, width, height, tag="a"):
    left, top, width, height = (12_700 * it for it in (left, top, width, height))
    return (
        f'<{tag}:xfrm><a:off x="{left}" y="{top}"/><a:ext cx="{width}" cy="{height}"/></{tag}:xfrm>'
    )


def run(text, look=""):
    return f'<a:r><a:rPr sz="1000" {look}/><a:t>{text}</a:t></a:r>'


def paragraph(content, properties=""):
    if content.startswith("<a:p>"):
        return content
    return f"<a:p>{properties}{content if content.startswith('<a:') else run(content)}</a:p>"


def text_box(*lines, left=40, top=100, width=300, height=30, role="", attributes=""):
    placeholder = f'<p:ph type="{role}"/>' if role else ""
    return (
        f'<p:sp><p:nvSpPr><p:cNvPr id="2" name="Text" {attributes}/><p:cNvSpPr/><p:nvPr>'
        f"{placeholder}</p:nvPr></p:nvSpPr><p:spPr>{frame(left, top, width, height)}"
        '<a:prstGeom prst="rect"/></p:spPr>'
        f"<p:txBody><a:bodyPr/>{''.join(map(paragraph, lines))}</p:txBody></p:sp>"
    )


def title(text):
    return text_box(text, top=10, width=640, role="title")


def table(*rows, top=100):
    def cell(text):
        return f"<a:tc><a:txBody><a:bodyPr/>{paragraph(text)}</a:txBody><a:tcPr/></a:tc>"

    body = "".join(f'<a:tr h="300000">{"".join(map(cell, row))}</a:tr>' for row in rows)
    grid = '<a:gridCol w="3800000"/>' * len(rows[0])
    return (
        '<p:graphicFrame><p:nvGraphicFramePr><p:cNvPr id="3" name="Table"/><p:cNvGraphicFramePr/>'
        f"<p:nvPr/></p:nvGraphicFramePr>{frame(40, top, 600, 24 * len(rows), 'p')}<a:graphic>"
        '<a:graphicData uri="http://schemas.openxmlformats.org/drawingml/2006/table"><a:tbl>'
        f"<a:tblPr/><a:tblGrid>{grid}</a:tblGrid>{body}</a:tbl></a:graphicData></a:graphic>"
        "</p:graphicFrame>"
    )


def picture(top=100):
    return (
        '<p:pic><p:nvPicPr><p:cNvPr id="4" name="Picture"/><p:cNvPicPr/><p:nvPr/></p:nvPicPr>'
        '<p:blipFill><a:blip r:embed="image"/><a:stretch><a:fillRect/></a:stretch></p:blipFill>'
        f'<p:spPr>{frame(40, top, 400, 100)}<a:prstGeom prst="rect"/></p:spPr></p:pic>'
    )


def _links(links):
    listed = "".join(
        f'<Relationship Id="{key}" Type="{_OFFICE}/{kind}" Target="{target}"/>'
        for key, kind, target in links
    )
    space = "http://schemas.openxmlformats.org/package/2006/relationships"
    return f'<Relationships xmlns="{space}">{listed}</Relationships>'


def _page(root, shapes, attributes=""):
    return (
        f'<p:{root} {NAMESPACES} {attributes}><p:cSld><p:spTree><p:nvGrpSpPr><p:cNvPr id="1" '
        f'name=""/><p:cNvGrpSpPr/><p:nvPr/></p:nvGrpSpPr><p:grpSpPr/>{shapes}</p:spTree></p:cSld>'
        f"</p:{root}>"
    )


def pptx(*slides, hidden=(), notes=None, image=None):
    """`hidden` and the keys of `notes` count the slides from 1."""
    numbers = range(1, len(slides) + 1)
    listed = "".join(f'<p:sldId id="{255 + n}" r:id="s{n}"/>' for n in numbers)
    parts = {
        "_rels/.rels": _links([("main", "officeDocument", "ppt/presentation.xml")]),
        "ppt/presentation.xml": f"<p:presentation {NAMESPACES}><p:sldIdLst>{listed}</p:sldIdLst>"
        '<p:sldSz cx="9144000" cy="6858000"/></p:presentation>',
        "ppt/_rels/presentation.xml.rels": _links(
            (f"s{n}", "slide", f"slides/slide{n}.xml") for n in numbers
        ),
    }
    types = {"ppt/presentation.xml": "presentation.main"}
    for number, shapes in zip(numbers, slides, strict=True):
        name, links = f"ppt/slides/slide{number}.xml", []
        parts[name], types[name] = _page("sld", shapes, 'show="0"' * (number in hidden)), "slide"
        if text := (notes or {}).get(number):
            name = f"ppt/notesSlides/notesSlide{number}.xml"
            parts[name], types[name] = _page("notes", text_box(text, role="body")), "notesSlide"
            links.append(("notes", "notesSlide", f"../notesSlides/notesSlide{number}.xml"))
        if image:
            parts["ppt/media/image1.png"] = image
            links.append(("image", "image", "../media/image1.png"))
        parts[f"ppt/slides/_rels/slide{number}.xml.rels"] = _links(links)
    overrides = "".join(
        f'<Override PartName="/{name}" ContentType="{_TYPE}.{kind}+xml"/>'
        for name, kind in types.items()
    )
    parts["[Content_Types].xml"] = (
        '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"><Default '
        'Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Default Extension="png" ContentType="image/png"/>{overrides}</Types>'
    )
    return zipped(parts)
