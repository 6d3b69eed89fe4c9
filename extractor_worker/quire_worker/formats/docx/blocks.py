"""Which XML elements are a document's blocks. Anchors number them, for reading and for editing."""

from collections.abc import Iterator

from quire_worker.ooxml.package import Package, Xml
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
    return next(element.iterancestors(*BLOCK_TAGS, MC + "Fallback"), None) is None


def block_sources(package: Package) -> list[Xml]:
    """Return the paragraphs and tables of a transitional file, so that `b1` is the first."""
    return list(children_among(package.xml(package.main_part), *BLOCK_TAGS))
