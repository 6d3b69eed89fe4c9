"""What lies behind a paragraph, so that text of the same colour is known to be hidden."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache

from quire_worker.flow.colors import WHITE, look_alike
from quire_worker.formats.docx.blocks import BLOCK_TAGS, is_outermost
from quire_worker.formats.docx.styles import UNKNOWN_COLOR, Styles, shade_of
from quire_worker.formats.docx.xml import is_on, value_of
from quire_worker.ooxml.package import Package, Xml, is_true
from quire_worker.ooxml.xml import W, chunks, integer, load, release, stream

# A header's shape that is lower than this, such as a logo, stays out of the body.
MAX_MARGIN_SHAPE_PT = 108
EMU_PER_POINT = 12_700
_SIGNS = (b":anchor ", b":background ", b"position:absolute")
_SHADED = (W + "tc", W + "tbl", W + "txbxContent", W + "comment")
_VML = "{urn:schemas-microsoft-com:vml}*"
_VML_HEIGHT = re.compile(r"(?:^|;)\s*height:(\d+)[\d.]*pt")


class Backdrops:
    def __init__(
        self,
        package: Package,
        styles: Styles,
        block_of: Callable[[Xml], int],
        parsed: Sequence[Xml] = (),
    ) -> None:
        """`block_of` gives the number of the block that a paragraph is in or beside.

        `parsed` spares reading the body again: it is the page's background, then the blocks.
        """
        self._package = package
        self._styles = styles
        self._block_of = block_of
        self._parsed = parsed
        # A cell's paragraphs ask in turn, and so do a table's cells.
        self._shade = lru_cache(16)(self._find_shade)
        self._has_shapes = lru_cache(1)(lambda margin: bool(_shapes(margin)))

    def match(self, ink: str, paragraph: Xml) -> bool:
        """Tell whether ink has the colour behind a paragraph that has no shade of its own."""
        if shade := self._shade_around(paragraph):
            return look_alike(ink, shade)
        if not look_alike(ink, WHITE) or self._blocks_with_shapes is None:
            return False
        if (margin := next(paragraph.iterancestors(W + "hdr", W + "ftr"), None)) is not None:
            return not (self._blocks_with_shapes or self._has_shapes(margin))
        return self._block_of(paragraph) not in self._blocks_with_shapes

    def _shade_around(self, element: Xml) -> str:
        """Return the colour of the nearest cell or table that has one, else ""."""
        holder = next(element.iterancestors(*_SHADED), None)
        return "" if holder is None else self._shade(holder)

    def _find_shade(self, holder: Xml) -> str:
        if holder.tag == W + "tc":
            shade = shade_of(holder.find(f"{W}tcPr/{W}shd"))
        elif holder.tag == W + "tbl":
            is_painted = self._styles.shades_cells(value_of(holder, "tblPr", "tblStyle")) or (
                holder.find(f"{W}tr/{W}tblPrEx/{W}shd") is not None
            )
            shade = shade_of(holder.find(f"{W}tblPr/{W}shd")) or UNKNOWN_COLOR * is_painted
        else:
            return UNKNOWN_COLOR
        return shade or self._shade_around(holder)

    @cached_property
    def _blocks_with_shapes(self) -> set[int] | None:
        """A shape may lie anywhere on its page, which ends at the next known break.

        None stands for a shape or a colour on every page.
        """
        package = self._package
        links = package.relationships(package.main_part).values()
        margins = (
            load(package, link.target) for link in links if link.kind in ("header", "footer")
        )
        if any(height > MAX_MARGIN_SHAPE_PT for part in margins for _, height in _shapes(part)):
            return None
        blocks: set[int] = set()
        number, page_start, has_shape = 0, 1, False
        for node in self._parsed or _streamed_blocks(package):
            if node.tag == W + "background":
                if len(node) > 0 or node.get(W + "color", "").upper() != WHITE:
                    return None
            else:
                number += 1
                anchors_shape = any(is_behind for is_behind, _ in _shapes(node))
                has_shape |= anchors_shape
                if _breaks_page(node):  # The block counts for both pages.
                    blocks.update(range(page_start, number + 1) if has_shape else ())
                    page_start, has_shape = number, anchors_shape
        return blocks.union(range(page_start, number + 1) if has_shape else ())


def _streamed_blocks(package: Package) -> Iterator[Xml]:
    """Yield nothing for a body with no sign of a shape or a background."""
    main = package.main_part
    if any(sign in chunk for chunk in chunks(package, main) for sign in _SIGNS):
        for node in filter(is_outermost, stream(package, main, *BLOCK_TAGS, W + "background")):
            yield node
            release(node)


def _shapes(parent: Xml) -> list[tuple[bool, int]]:
    """Return, of each shape that text runs across, whether it is behind, and its height."""
    found = []
    for node in parent.iter("{*}anchor", _VML):
        style = node.get("style", "")
        if (extent := node.find("{*}extent")) is not None:
            if node.find("{*}wrapNone") is not None:
                height = integer(extent.get("cy")) // EMU_PER_POINT
                found.append((is_true(node.get("behindDoc")), height))
        # A watermark of words hides nothing.
        elif "position:absolute" in style and node.find("{*}textpath") is None:
            size = _VML_HEIGHT.search(style)
            found.append(("z-index:-" in style, integer(size[1]) if size else 2**31))
    return found


def _breaks_page(block: Xml) -> bool:
    return any(
        node.get(W + "type") == "page" if node.tag == W + "br" else is_on(node)
        for node in block.iter(W + "br", W + "pageBreakBefore", W + "lastRenderedPageBreak")
    )
