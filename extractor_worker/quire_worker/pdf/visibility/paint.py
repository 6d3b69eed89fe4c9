"""What is painted under and over a page's text, as far as boxes and paint order can tell."""

import unicodedata

import msgspec
import pymupdf

from quire_model.geometry import Box
from quire_worker.pdf.content import PageContent, transformed
from quire_worker.pdf.spans import TextIndex

MIN_SIDE_PT = 4.0  # Anything thinner is a rule, and neither backs nor covers a letter.
MIN_OPACITY = 0.9


class Patch(msgspec.Struct, gc=False):
    """A filled path. `follows_text` is False when nothing but paths was painted before it."""

    box: Box
    color: tuple[int, int, int]
    follows_text: bool


class Cover(msgspec.Struct, gc=False):
    """A path or image painted over some text. `order` counts all that the page paints."""

    box: Box
    order: int
    is_image: bool


def opaque_patches(content: PageContent) -> list[Patch]:
    """Return the filled paths that are large enough to hold a letter, in paint order."""
    patches = []
    painted = 0
    for path in content.drawings:
        left, top, right, bottom = path["rect"]
        fill = path.get("fill")
        if (
            fill
            and right - left >= MIN_SIDE_PT <= bottom - top
            and path["fill_opacity"] >= MIN_OPACITY
        ):
            box = transformed(Box(left, top, right, bottom), content.to_display)
            color = (round(fill[0] * 255), round(fill[1] * 255), round(fill[2] * 255))
            patches.append(Patch(box, color, path["seqno"] > painted))
        painted += len(path["type"])  # "fs" is a fill and a stroke.
    return patches


def covers(content: PageContent, patches: list[Patch], index: TextIndex) -> list[Cover]:
    """Return what may lie over text. Paint order is read only if something shares its place."""
    late = [patch.box for patch in patches if patch.follows_text]
    suspects = {box for box in (*late, *content.images) if index.lines_at(box)}
    if not suspects:
        return []
    found = []
    texts: list[Box] = []
    for order, (kind, corners) in enumerate(content.page.get_bboxlog()):
        box = transformed(Box(*corners), content.to_display)
        if kind == "fill-text":
            texts.append(box)
        elif (
            kind in ("fill-path", "fill-image", "fill-shade")
            and box.width >= MIN_SIDE_PT <= box.height
            and (lines := index.lines_at(box))
            and _lies_on_earlier_text(box, [line.box for line in lines], texts)
        ):
            found.append(Cover(box, order, kind != "fill-path"))
    return found


def _lies_on_earlier_text(cover: Box, lines: list[Box], texts: list[Box]) -> bool:
    # The log's boxes are loose, so look only where the cover meets the middle of a line.
    inner = cover.grown(-1.5)
    earlier = [text for text in texts if text.touches(inner)]
    return any(
        text.top < line.center_y < text.bottom and text.intersection(inner).touches(line)
        for line in lines
        for text in earlier
    )


def letters(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).split())


def letters_painted(page: pymupdf.Page) -> list[tuple[int, Box, str]]:
    """Return each run of text with its place in the paint order."""
    matrix = page.rotation_matrix
    return [
        (
            run["seqno"],
            transformed(Box(*run["bbox"]), matrix),
            letters("".join(chr(max(0, char[0])) for char in run["chars"])),
        )
        for run in page.get_texttrace()
    ]
