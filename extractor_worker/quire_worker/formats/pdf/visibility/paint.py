"""What is painted under and over a page's text, as far as boxes and paint order can tell."""

import unicodedata
from collections import defaultdict

import msgspec

from quire_model.geometry import Box
from quire_worker.formats.pdf.content import PageContent, transformed
from quire_worker.formats.pdf.native.painting import (
    IMAGE_BLOCK,
    TEXT_BLOCK,
    PaintedBlock,
    block_box,
    block_text,
    blocks_from,
    line_boxes,
    painted_blocks,
)

MIN_SIDE_PT = 4.0  # PaintedBlockthing thinner is a rule, and neither backs nor covers a letter.
MIN_OPACITY = 0.9
MIN_COVERED_WIDTH_PT = 2.5
BANDS = 32


class Patch(msgspec.Struct, gc=False):
    """A filled path. `follows_text` is False when nothing but paths was painted before it."""

    box: Box
    color: tuple[int, int, int]
    follows_text: bool


class Cover(msgspec.Struct):
    """The part of a line of text over which a patch or an image is painted."""

    box: Box
    outline: Box  # Of the whole patch or image.
    is_image: bool
    block: PaintedBlock  # The patch or image, in the list of all that is painted.


def opaque_patches(content: PageContent) -> list[Patch]:
    """Return the filled paths that are large enough to hold a letter, in paint order."""
    patches = []
    painted = 0
    for path in content.drawings:
        left, top, right, bottom = path["rect"]
        if right - left >= MIN_SIDE_PT <= bottom - top:
            fill = path.get("fill")
            if fill and path["fill_opacity"] >= MIN_OPACITY:
                box = transformed(Box(left, top, right, bottom), content.to_display)
                color = (round(fill[0] * 255), round(fill[1] * 255), round(fill[2] * 255))
                patches.append(Patch(box, color, path["seqno"] > painted))
        painted += len(path["type"])  # "fs" is a fill and a stroke.
    return patches


def find_covers(content: PageContent, patches: list[Patch]) -> list[Cover]:
    late = [patch.box.grown(0.5) for patch in patches if patch.follows_text]
    if not content.lines or not (late or content.images):
        return []
    covers: dict[Box, Cover] = {}
    earlier = _EarlierText(content)
    for block in painted_blocks(content.paint_order):
        box = _box_of(block, content)
        if block.type == TEXT_BLOCK:
            earlier.add(box, block)
        elif box.width >= MIN_SIDE_PT <= box.height and (parts := earlier.under(box)):
            is_image = block.type == IMAGE_BLOCK
            if is_image or any(_fills(patch, box) for patch in late):
                covers |= {part: Cover(part, box, is_image, block) for part in parts}
    return list(covers.values())


class _EarlierText:
    """The text blocks painted so far, by band of the page. Their lines are read only if needed."""

    def __init__(self, content: PageContent) -> None:
        self._content = content
        self._bands: defaultdict[int, list[tuple[Box, PaintedBlock]]] = defaultdict(list)
        self._lines: dict[int, list[Box]] = {}

    def add(self, outline: Box, block: PaintedBlock) -> None:
        for band in self._bands_of(outline):
            self._bands[band].append((outline, block))

    def under(self, box: Box) -> list[Box]:
        """Return the parts of lines that lie in a box, for at least half of their height."""
        inner = box.grown(-MIN_SIDE_PT / 2)
        near = (entry for band in self._bands_of(inner) for entry in self._bands[band])
        blocks = {id(block): block for outline, block in near if outline.touches(inner)}
        lines = (line for block in blocks.values() for line in self._lines_of(block))
        return [
            part
            for line in lines
            if (part := line.intersection(box)).width >= MIN_COVERED_WIDTH_PT
            and part.height >= 0.5 * min(line.height, line.width)
        ]

    def _lines_of(self, block: PaintedBlock) -> list[Box]:
        if id(block) not in self._lines:
            to_display = self._content.to_display
            self._lines[id(block)] = [transformed(box, to_display) for box in line_boxes(block)]
        return self._lines[id(block)]

    def _bands_of(self, box: Box) -> range:
        scale = BANDS / self._content.height
        return range(int(max(0, box.top * scale)), int(min(BANDS, box.bottom * scale)) + 1)


def letters_painted_on(cover: Cover, content: PageContent) -> str:
    """Return the text that is painted after a cover, in its place."""
    later = (block for block in blocks_from(cover.block) if block.type == TEXT_BLOCK)
    near = (block for block in later if _box_of(block, content).touches(cover.box))
    return glyphs("".join(map(block_text, near)))


def glyphs(text: str) -> str:
    """Return what is printed, without spaces. Case and accents tell new words from old."""
    return "".join(unicodedata.normalize("NFKC", text).split())


def _fills(patch: Box, box: Box) -> bool:
    """Say whether a painted box is this patch, perhaps clipped, and not some outline."""
    return patch.top <= box.top and box.bottom <= patch.bottom and box.share_inside(patch) > 0.999


def _box_of(block: PaintedBlock, content: PageContent) -> Box:
    return transformed(block_box(block), content.to_display)
