"""Where a shape or a page colour may lie behind the text, so that white text may be seen."""

import re

from quire_worker.flow.colors import WHITE
from quire_worker.formats.docx.blocks import BLOCK_TAGS, is_outermost
from quire_worker.formats.docx.styles import is_on
from quire_worker.ooxml.package import Package, Xml, is_true
from quire_worker.ooxml.xml import W, chunks, integer, load, release, stream

# A header's shape that is lower than this, such as a logo, stays out of the body.
MAX_MARGIN_SHAPE_PT = 108
_EMU_A_POINT = 12_700
_SIGNS = (b":anchor ", b":background ", b"position:absolute")
_VML = "{urn:schemas-microsoft-com:vml}*"
_VML_HEIGHT = re.compile(r"(?:^|;)\s*height:(\d+)[\d.]*pt")


class Backdrops:
    def __init__(self, package: Package, margins: list[str]) -> None:
        shapes = {part: _shapes(load(package, part)) for part in margins}
        self._margins = {part for part, found in shapes.items() if found}
        self._everywhere = any(
            height > MAX_MARGIN_SHAPE_PT for found in shapes.values() for _, height in found
        )
        self._blocks: set[int] = set()
        if any(sign in chunk for chunk in chunks(package, package.main_part) for sign in _SIGNS):
            self._survey_body(package)

    def behind_block(self, number: int) -> bool:
        return self._everywhere or number in self._blocks

    def behind_margin(self, part: str) -> bool:
        return self._everywhere or part in self._margins or bool(self._blocks)

    def _survey_body(self, package: Package) -> None:
        """A shape may lie anywhere on its page, which ends at the next known break."""
        number, page_start, has_shape = 0, 1, False
        for node in stream(package, package.main_part, *BLOCK_TAGS, W + "background"):
            if node.tag == W + "background":
                self._everywhere |= len(node) > 0 or node.get(W + "color", "").upper() != WHITE
            elif is_outermost(node):
                number += 1
                anchors_shape = any(is_behind for is_behind, _ in _shapes(node))
                has_shape |= anchors_shape
                if _breaks_page(node):  # The block counts for both pages.
                    self._blocks.update(range(page_start, number + 1) if has_shape else ())
                    page_start, has_shape = number, anchors_shape
                release(node)
        self._blocks.update(range(page_start, number + 1) if has_shape else ())


def _shapes(parent: Xml) -> list[tuple[bool, int]]:
    """Return, of each shape that text runs across, whether it is behind, and its height."""
    found = []
    for node in parent.iter("{*}anchor", _VML):
        style = node.get("style", "")
        if (extent := node.find("{*}extent")) is not None:
            if node.find("{*}wrapNone") is not None:
                height = integer(extent.get("cy")) // _EMU_A_POINT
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
