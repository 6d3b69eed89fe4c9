"""A new DOCX file, from a preset or from a company's template."""

import re
from collections.abc import Mapping

from lxml import etree

from quire_model.errors import Code, QuireError
from quire_model.presets import Preset
from quire_model.writing import Properties, WriteDocument
from quire_worker.compose.content import Content, NoteMark
from quire_worker.compose.pictures import Picture
from quire_worker.formats.docx.write.definitions import font, size
from quire_worker.formats.docx.write.file import CONTENT_TYPE, WordFile
from quire_worker.formats.docx.write.letterhead import clear_but_for_letterhead
from quire_worker.formats.docx.write.looks import Looks
from quire_worker.formats.docx.write.matches import find_matches
from quire_worker.formats.docx.write.removal import Sweeper, remove_blocks
from quire_worker.formats.docx.write.render import Renderer
from quire_worker.formats.docx.write.sections import room_at, set_up_page
from quire_worker.formats.docx.write.shown import paragraphs_in
from quire_worker.formats.docx.write.text import replace_matches
from quire_worker.formats.docx.xml import w
from quire_worker.ooxml.package import RELATIONSHIPS_NAMESPACE, Package, Xml, serialize_xml
from quire_worker.ooxml.remains import drop_previews
from quire_worker.ooxml.xml import W

_CORE = "http://schemas.openxmlformats.org/package/2006/metadata/core-properties"
_CORE_NAMESPACES = {
    "cp": _CORE,
    "dc": "http://purl.org/dc/elements/1.1/",
    "dcterms": "http://purl.org/dc/terms/",
    "xsi": "http://www.w3.org/2001/XMLSchema-instance",
}
# Offered in Word's style gallery from the start, for whoever goes on writing.
_STARTER_STYLES = ("Normal", "Title", "heading 1", "heading 2", "heading 3", "Quote")


def write_docx(
    job: WriteDocument, content: Content, pictures: Mapping[str, Picture], max_bytes: int
) -> bytes:
    if job.template is None:
        has_notes = any(isinstance(inline, NoteMark) for inline in content.inlines())
        file = blank_file(job.preset, has_notes)
        slot = sweeper = None
    else:
        file = _open_template(job.template, job.preset, max_bytes)
        sweeper = Sweeper(file)
        slot = _prepare_template(file, content, job.properties.title)
    set_up_page(file, job.page)
    renderer = Renderer(file, Looks(file, (), None), job.preset, pictures)
    for block in renderer.render(content, room_at(file, slot)):
        (file.last_section if slot is None else slot).addprevious(block)
    if slot is not None:
        remove_blocks([slot])
    _write_properties(file.package, job.properties)
    if sweeper:
        sweeper.sweep()
        _drop_template_properties(file.package, content)
    return file.to_bytes()


def blank_file(preset: Preset, has_notes: bool) -> WordFile:
    file = WordFile.blank(preset)
    type_ = w("rPr", font(preset.font.family), *size(preset.font.size))
    file.part("styles").append(w("docDefaults", w("rPrDefault", type_), w("pPrDefault")))
    for name in _STARTER_STYLES:
        file.styles.id_of(name)
    settings = file.part("settings")
    if has_notes:
        settings.append(w("footnotePr", w("footnote", id=-1), w("footnote", id=0)))
    # Without the mode, Word opens the file in Compatibility Mode.
    uri = "http://schemas.microsoft.com/office/word"
    mode = w("compatSetting", name="compatibilityMode", uri=uri, val=15)
    settings.append(w("compat", w("doNotExpandShiftReturn"), mode))
    return file


def _open_template(data: bytes, preset: Preset, max_bytes: int) -> WordFile:
    try:
        file = WordFile(Package(data, max_bytes), preset)
    except QuireError as error:
        raise QuireError(error.code, f"The template cannot be used. {error.message}") from None
    if file.package.related(file.main, "vbaProject"):
        raise QuireError(
            Code.INVALID_ARGUMENTS,
            "The template has macros. Save it as .dotx or .docx without them.",
        )
    file.package.set_content_type(file.main, CONTENT_TYPE.format("document.main"))
    return file


def _prepare_template(file: WordFile, content: Content, title: str) -> Xml | None:
    """Return the `{{content}}` paragraph. A template without one loses its sample text."""
    slots = (p for p in file.body.iter(W + "p") if file.shown.of(p).strip() == "{{content}}")
    slot = next(slots, None)
    if slot is None and (dropped := clear_but_for_letterhead(file)):
        content.warn(
            f"The template's text from {dropped[:60]!r} on was left out. To keep it, give the "
            "template a paragraph that reads {{content}}."
        )
    if find_matches(file.shown, paragraphs_in([file.body]), "{{title}}"):
        del content.blocks[0]  # The template shows the title in its own way.
    matches = find_matches(file.shown, paragraphs_in(file.stories()), "{{title}}")
    replace_matches(file.shown, matches, title, None)
    return slot


def _drop_template_properties(package: Package, content: Content) -> None:
    """Its title, headings, manager and statistics describe another document."""
    drop_previews(package)
    if part := package.related("", "extended-properties"):
        root = package.edit(part)
        root[:] = root.findall("{*}Company")
    # Fields, content controls and sensitivity labels rely on these, so they stay.
    custom = package.related("", "custom-properties")
    kept = [entry.get("name", "")[:40] for entry in package.xml(custom)][:10] if custom else []
    links = package.relationships(package.main_part).values()
    data = (link.target for link in links if link.kind == "customXml" and link.target in package)
    kept += [part for part in data if re.search(rb">\s*[^<\s]", package.read(part))][:10]
    if kept:
        content.warn(
            f"The new file carries these properties and data of the template: {', '.join(kept)}."
        )


def _write_properties(package: Package, properties: Properties) -> None:
    root = etree.Element(f"{{{_CORE}}}coreProperties", nsmap=_CORE_NAMESPACES)
    for prefix, name, text in (
        ("dc", "title", properties.title),
        ("cp", "keywords", ", ".join(properties.keywords)),
        ("dc", "description", properties.description),
        ("dcterms", "created", properties.created_at),
        ("dcterms", "modified", properties.created_at),
    ):
        element = etree.SubElement(root, f"{{{_CORE_NAMESPACES[prefix]}}}{name}")
        element.text = text
        if prefix == "dcterms":
            element.set(f"{{{_CORE_NAMESPACES['xsi']}}}type", "dcterms:W3CDTF")
    existing = package.related("", "core-properties")
    name = existing or "docProps/core.xml"
    content_type = "application/vnd.openxmlformats-package.core-properties+xml"
    package.write(name, serialize_xml(root), content_type)
    if existing is None:
        package.relate("", f"{RELATIONSHIPS_NAMESPACE}/metadata/core-properties", name)
