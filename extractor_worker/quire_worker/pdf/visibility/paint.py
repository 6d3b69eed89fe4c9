"""What is painted under and over a page's text, as far as boxes and paint order can tell."""

import unicodedata
from collections.abc import Iterator
from typing import Any

import msgspec
from pymupdf import mupdf

from quire_model.geometry import Box
from quire_worker.pdf.content import PageContent, transformed

MIN_SIDE_PT = 4.0  # Anything thinner is a rule, and neither backs nor covers a letter.
MIN_OPACITY = 0.9
MIN_COVERED_WIDTH_PT = 2.5


class Patch(msgspec.Struct, gc=False):
    """A filled path. `follows_text` is False when nothing but paths was painted before it."""

    box: Box
    color: tuple[int, int, int]
    follows_text: bool


class Cover(msgspec.Struct):
    """The part of a line of text over which a patch or an image is painted."""

    box: Box
    is_image: bool
    block: Any  # MuPDF's record of the patch or image, in the list of all that is painted.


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
    covers = []
    texts: list[tuple[Box, Any]] = []
    for block in _from(content.paint_order.this.m_internal.first_block):
        box = _box_of(block, content)
        if block.type == mupdf.FZ_STEXT_BLOCK_TEXT:
            texts.append((box, block))
        elif box.width >= MIN_SIDE_PT <= box.height and (parts := _under(box, texts, content)):
            is_image = block.type == mupdf.FZ_STEXT_BLOCK_IMAGE
            if is_image or any(_fills(patch, box) for patch in late):
                covers += [Cover(part, is_image, block) for part in parts]
    return covers


def letters_painted_on(cover: Cover, content: PageContent) -> str:
    """Return the text that is painted after a cover, in its place."""
    return letters(
        "".join(
            chr(char.m_internal.c)
            for block in _from(cover.block)
            if block.type == mupdf.FZ_STEXT_BLOCK_TEXT
            and _box_of(block, content).touches(cover.box)
            for line in mupdf.FzStextBlock(block)
            for char in line
        )
    )


def letters(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).split())


def _under(box: Box, texts: list[tuple[Box, Any]], content: PageContent) -> list[Box]:
    inner = box.grown(-MIN_SIDE_PT / 2)
    lines = (
        _box_of(line.m_internal, content)
        for outline, block in texts
        if outline.touches(inner)
        for line in mupdf.FzStextBlock(block)
    )
    parts = ((line, line.intersection(box)) for line in lines)
    return [
        part
        for line, part in parts
        if part.width >= MIN_COVERED_WIDTH_PT and part.height >= 0.5 * min(line.height, line.width)
    ]


def _fills(patch: Box, box: Box) -> bool:
    """Say whether a painted box is this patch, perhaps clipped, and not some outline."""
    return box.share_inside(patch) > 0.999


def _from(block: Any) -> Iterator[Any]:
    while block:
        yield block
        block = block.next


def _box_of(record: Any, content: PageContent) -> Box:
    frame = record.bbox
    return transformed(Box(frame.x0, frame.y0, frame.x1, frame.y1), content.to_display)
