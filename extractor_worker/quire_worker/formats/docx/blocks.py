"""Which XML elements are a document's blocks. Anchors number them, for reading and for editing."""

from collections.abc import Iterator

from quire_worker.formats.docx.xml import is_inside
from quire_worker.ooxml.package import Xml, is_true
from quire_worker.ooxml.xml import MC, W

BLOCK_TAGS = (W + "p", W + "tbl")


def children_among(container: Xml, *tags: str) -> Iterator[Xml]:
    """Yield the children with these tags, looking through content controls and other wrappers."""
    for child in container:
        if child.tag in tags:
            yield child
        elif child.tag != MC + "Fallback":
            yield from children_among(child, *tags)


def is_outermost(element: Xml) -> bool:
    """Tell whether `children_among` would find this block from the body."""
    return not is_inside(element, *BLOCK_TAGS, MC + "Fallback")


def shown_form(alternatives: Xml) -> Xml | None:
    """Choose the modern form of a drawing, and of a run's other content the form all can read."""
    choice, fallback = alternatives.find(MC + "Choice"), alternatives.find(MC + "Fallback")
    is_drawing = choice is not None and choice.find(W + "drawing") is not None
    return choice if is_drawing or fallback is None else fallback


def is_copy(element: Xml) -> bool:
    """Word saves each text box twice, once for older programs. Only one form is read."""
    for form in element.iterancestors(MC + "Choice", MC + "Fallback"):
        alternatives = next(form.iterancestors())
        if next(alternatives.iterancestors()).tag == W + "r":
            if form is not shown_form(alternatives):
                return True
        elif form.tag == MC + "Fallback":
            return True
    return False


def is_hidden_shape(content: Xml) -> bool:
    """Whether this lies in a drawing that was hidden in Word's selection pane."""
    shapes = content.iterancestors("{*}anchor", "{*}inline", "{*}shape")
    settings = (node for shape in shapes for node in (shape, *shape.iterchildren("{*}docPr")))
    return any(is_true(node.get("hidden")) for node in settings)
