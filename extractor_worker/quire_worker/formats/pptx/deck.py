"""The slides of a PPTX. A placeholder takes its place and its bullets from layout and master."""

from collections.abc import Callable, Iterator
from functools import cache, partial

from msgspec.structs import replace

from quire_model.elements import Annotation, Element
from quire_model.geometry import Box
from quire_worker.flow.findings import Findings
from quire_worker.flow.story import concealed
from quire_worker.formats.pptx.text import table_of, text_of
from quire_worker.ooxml.drawings import Drawings, alt_text_of, paragraphs
from quire_worker.ooxml.opening import attach_embedded
from quire_worker.ooxml.package import Package, Xml, damaged, is_true, local_name
from quire_worker.ooxml.xml import A, R, integer, load
from quire_worker.slides.deck import Shape, Slide, box_at, fitted

P = "{http://schemas.openxmlformats.org/presentationml/2006/main}"
EMUS_A_POINT = 12_700
_TITLES = ("title", "ctrTitle")
_MARGINS = ("ftr", "hdr", "dt", "sldNum")
_SHAPES = ("sp", "pic", "graphicFrame")

Transform = Callable[[Box], Box]


class Presentation:
    def __init__(self, package: Package, findings: Findings) -> None:
        self._package, main = package, package.main_part
        self._load = cache(partial(load, package))
        self._fixed_shapes = cache(self._read_fixed_shapes)
        root, links = self._load(main), package.relationships(main)
        listed = (links.get(it.get(R + "id", "")) for it in root.iterfind(f"{P}sldIdLst/{P}sldId"))
        self._parts = [link.target if link else "" for link in listed]
        if not all(part in package for part in self._parts):
            raise damaged("a slide is missing")
        self.count = len(self._parts)
        size = _box_of(None, root.find(P + "sldSz"))
        self.size = (size.width, size.height) if size and size.area else (720.0, 540.0)
        people = (self._load(package.related(main, it)) for it in ("commentAuthors", "authors"))
        self._authors = {it.get("id"): it.get("name") for listing in people for it in listing}
        attach_embedded(package, self._parts, findings)

    def slide(self, number: int) -> Slide:
        part = self._parts[number - 1]
        root = load(self._package, part)
        layout = self._package.related(part, "slideLayout")
        master = layout and self._package.related(layout, "slideMaster")
        reader = _Shapes(Drawings(self._package, part), self._load(layout), self._load(master))
        backdrop = []
        for page, model in ((root, layout), (self._load(layout), master)):
            if not (model and is_true(page.get("showMasterSp", "1"))):
                break
            backdrop += self._fixed_shapes(model)
        return Slide(
            backdrop=backdrop,
            shapes=[it for tree in root.iter(P + "spTree") for it in reader.within(tree)],
            notes=self._notes(part),
            comments=list(self._comments(part)),
            is_hidden=not is_true(root.get("show", "1")),
        )

    def _read_fixed_shapes(self, part: str) -> list[Shape]:
        shapes = (it for it in self._load(part).iter(P + "sp") if _role(it) is None)
        return [Shape(text_of(it.find(P + "txBody"), {}).elements) for it in shapes]

    def _notes(self, slide: str) -> list[Element]:
        if (part := self._package.related(slide, "notesSlide")) is None:
            return []
        links = self._package.relationships(part)
        return [
            element
            for shape in load(self._package, part).iter(P + "sp")
            if _role(shape) not in _MARGINS
            for element in text_of(shape.find(P + "txBody"), links).elements
        ]

    def _comments(self, slide: str) -> Iterator[Element]:
        for link in self._package.links(slide, "comments"):
            for thread in load(self._package, link.target).iter("{*}cm"):
                for node in (thread, *thread.iter("{*}reply")):
                    lines = (it for body in node.iterfind("{*}txBody") for it in paragraphs(body))
                    yield Annotation(
                        subtype="Comment",
                        text=node.findtext("{*}text") or "\n".join(lines),
                        author=self._authors.get(node.get("authorId")),
                        source_id=node.get("id"),
                        reply_to_source_id=None if node is thread else thread.get("id"),
                        resolved=thread.get("status") == "resolved",
                    )


class _Shapes:
    def __init__(self, drawings: Drawings, layout: Xml, master: Xml) -> None:
        self._drawings, self._layout, self._master = drawings, layout, master

    def within(self, group: Xml, to_slide: Transform = lambda box: box) -> Iterator[Shape]:
        for node in group:
            name = local_name(node)
            if name == "AlternateContent":  # The fallback is a picture of the same.
                yield from (it for choice in node[:1] for it in self.within(choice, to_slide))
            elif name == "grpSp" or name in _SHAPES:
                properties = node.find(f"*/{P}cNvPr")
                is_hidden = properties is not None and is_true(properties.get("hidden"))
                if name == "grpSp":
                    shapes = self.within(node, partial(_out_of, node, to_slide))
                else:
                    shapes = iter([self._shape(node, properties, to_slide)])
                for shape in shapes:
                    shape.elements = concealed(
                        shape.elements, "marked_hidden" if is_hidden else None
                    )
                    yield shape

    def _shape(self, node: Xml, properties: Xml | None, to_slide: Transform) -> Shape:
        role, models, links = _role(node), self._models(node), self._drawings.relationships
        lists = [it for model in models for it in model.iterfind(f"{P}txBody/{A}lstStyle")]
        if role and role not in (*_TITLES, *_MARGINS):
            lists += self._master.iterfind(f"{P}txStyles/{P}bodyStyle")
        elements = text_of(node.find(P + "txBody"), links, lists).elements
        if role in _MARGINS:
            elements = [replace(it, layer="footer") for it in elements]
        alt_text = None if properties is None else alt_text_of(properties)
        for item in node.iter(A + "tbl", A + "blip", "{*}chart", "{*}relIds"):
            if item.tag == A + "tbl":
                elements += table_of(item, links)
            elif next(item.iterancestors(A + "buBlip"), None) is None:
                elements += filter(None, [self._drawings.figure(item, alt_text)])
        frames = (it for model in (node, *models) for it in _frames(model))
        box = next((_box_of(it.find(A + "off"), it.find(A + "ext")) for it in frames), None)
        return Shape(elements, box and to_slide(box), role in _TITLES)

    def _models(self, node: Xml) -> list[Xml]:
        """Return the placeholders of layout and master that a shape fills."""
        if (own := node.find(f"*/{P}nvPr/{P}ph")) is None:
            return []
        role = _role(node)
        same = (it for it in self._layout.iter(P + "ph") if it.get("idx") == own.get("idx"))
        models = [shape for it in same for shape in it.iterancestors(P + "sp")][:1]
        kind = "title" if role in _TITLES else role if role in _MARGINS else "body"
        return models + [it for it in self._master.iter(P + "sp") if _role(it) == kind][:1]


def _role(shape: Xml) -> str | None:
    placeholder = shape.find(f"*/{P}nvPr/{P}ph")
    return None if placeholder is None else placeholder.get("type", "obj")


def _frames(shape: Xml) -> list[Xml]:
    return shape.findall(f"*/{A}xfrm") + shape.findall(P + "xfrm")


def _box_of(corner: Xml | None, size: Xml | None) -> Box | None:
    if size is None:
        return None
    left, top = (0 if corner is None else integer(corner.get(key)) for key in "xy")
    sides = (left, top, integer(size.get("cx")), integer(size.get("cy")))
    return box_at(*(side / EMUS_A_POINT for side in sides))


def _out_of(group: Xml, to_slide: Transform, box: Box) -> Box:
    for frame in _frames(group):
        outer = _box_of(frame.find(A + "off"), frame.find(A + "ext"))
        inner = _box_of(frame.find(A + "chOff"), frame.find(A + "chExt"))
        if outer and inner:
            box = fitted(box, inner, outer)
    return to_slide(box)
