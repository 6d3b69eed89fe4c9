"""Which of a page's text is hidden, and why.

Colours, sizes and boxes only raise a suspicion. Where they do, the page is drawn, and text counts
as hidden only if the pixels agree. A page with no suspect costs one pass over its spans.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import groupby, pairwise
from typing import TYPE_CHECKING

import msgspec

from quire_model.elements import Block, HiddenReason
from quire_model.geometry import Box, enclose
from quire_worker.pdf.content import PageContent, Span
from quire_worker.pdf.spans import TextIndex, remove_spans
from quire_worker.pdf.visibility.paint import (
    Cover,
    Patch,
    covers,
    letters,
    letters_painted,
    opaque_patches,
)
from quire_worker.pdf.visibility.unpainted import spans_in_off_layers, take_off_page_spans

if TYPE_CHECKING:
    from quire_worker.pdf.visibility.pixels import Pixels

# Colours and alpha are in levels of 255.
MAX_CLEAR_ALPHA = 10
MAX_SAME_COLOR_DISTANCE = 16
MAX_COVERED_CONTRAST = 3
MAX_TINY_SIZE_PT = 1.5
MIN_SCAN_COVERAGE = 0.5
MIN_OVERLAP = 0.3  # Of a span's box, for another span to count as written in the same place.

_WHITE = (255, 255, 255)

Finding = tuple[Span, HiddenReason]


class Sight(msgspec.Struct):
    hidden: list[Block] = []
    has_ocr_layer: bool = False  # The text is unseen, but spells out a scan that is seen.


def take_hidden_text(content: PageContent) -> Sight:
    """Remove hidden text from the page's lines, and return it as blocks."""
    off_page = take_off_page_spans(content)
    inspection = _Inspection(content)
    findings = list({id(span): (span, why) for span, why in inspection.findings()}.values())
    remove_spans(content, [span for span, _ in findings])
    findings += [(span, "layer_off") for span in spans_in_off_layers(content.page)]
    findings += [(span, "off_page") for span in off_page]
    return Sight(_blocks(findings, content), inspection.has_ocr_layer)


class _Inspection:
    def __init__(self, content: PageContent) -> None:
        self._content = content
        self._index = TextIndex(content)
        self._patches = opaque_patches(content)
        self.has_ocr_layer = False

    def findings(self) -> list[Finding]:
        """A span may be found twice. Its last reason is the one to give."""
        under = self._under_covers()
        spans = [span for line in self._content.lines for span in line.spans]
        clear = [span for span in spans if span.alpha <= MAX_CLEAR_ALPHA]
        if self._is_ocr_layer(clear or [span for span, cover in under if cover.is_image], spans):
            self.has_ocr_layer = True
            return []
        painted = [span for span in spans if span.alpha > MAX_CLEAR_ALPHA]
        found: list[Finding] = [(s, "same_color") for s in self._faint(painted) if self._blends(s)]
        found += [(span, "tiny") for span in painted if _is_tiny(span)]
        found += [(span, "covered") for span, cover in under if self._is_covered(span, cover)]
        found += [(span, "transparent") for span in clear if not self._spells_out_ink(span)]
        return found

    @cached_property
    def _pixels(self) -> "Pixels":
        from quire_worker.pdf.visibility.pixels import Pixels

        content = self._content
        text = enclose(line.box for line in content.lines)
        return Pixels(content.page, text.intersection(Box(0, 0, content.width, content.height)))

    def _under_covers(self) -> list[tuple[Span, Cover]]:
        found = covers(self._content, self._patches, self._index)
        for (
            cover
        ) in found:  # All cuts come first, since a later one replaces the span that it cuts.
            for line in self._index.lines_at(cover.box):
                self._index.isolate(line, cover.box)
        return [
            (span, cover)
            for cover in found
            for line in self._index.lines_at(cover.box)
            for span in line.spans
            if span.alpha > MAX_CLEAR_ALPHA and cover.box.holds_center_of(span.box)
        ]

    def _is_ocr_layer(self, unseen: list[Span], spans: list[Span]) -> bool:
        content = self._content
        if not unseen or _length(unseen) < _length(spans) / 2:
            return False
        page = Box(0, 0, content.width, content.height)
        pictured = sum(image.intersection(page).area for image in content.images)
        if pictured < MIN_SCAN_COVERAGE * page.area:
            return False
        sample = unseen[:: len(unseen) // 40 + 1]
        inked = [span for span in sample if self._spells_out_ink(span)]
        return _length(inked) >= _length(sample) / 2 and not any(
            self._pixels.shows_text(span.box, MAX_COVERED_CONTRAST)
            for span in inked[:1]
            if span.alpha > MAX_CLEAR_ALPHA
        )

    def _faint(self, spans: list[Span]) -> Iterator[Span]:
        """Yield the spans whose colour is near that of the paper or of a patch in their place."""
        for color in {span.color for span in spans}:
            ink = _rgb(color)
            is_pale = _distance(ink, _WHITE) <= MAX_SAME_COLOR_DISTANCE
            alike = [p for p in self._patches if _distance(ink, p.color) <= MAX_SAME_COLOR_DISTANCE]
            if not is_pale and not alike:
                continue
            for span in spans:
                if span.color == color and (is_pale or _top_patch(alike, span)):
                    patch = _top_patch(self._patches, span)
                    if patch is None or _distance(ink, patch.color) <= MAX_SAME_COLOR_DISTANCE:
                        yield span

    def _blends(self, span: Span) -> bool:
        box, limit = _core(span), MAX_SAME_COLOR_DISTANCE
        if not self._pixels.backdrop_matches(box, _rgb(span.color), limit):
            return False
        # What shows there may be the span's own outline, or else other text.
        return not self._pixels.shows_text(box, limit) or any(
            other.color != span.color for other in self._overwriting(span)
        )

    def _is_covered(self, span: Span, cover: Cover) -> bool:
        if not self._pixels.shows_text(_core(span).intersection(cover.box), MAX_COVERED_CONTRAST):
            return True
        if not self._overwriting(span):
            return False
        # A patch with new words on it: only the order of painting tells the old from the new.
        own = letters(span.text)
        orders = [n for n, box, run in self._runs if own in run and box.touches(span.box)]
        return bool(orders) and max(orders) < cover.order

    def _spells_out_ink(self, span: Span) -> bool:
        """Say whether clear text stands for letters that an image or outlines draw in its place."""
        content = self._content
        if not (content.images or content.has_drawings) or _is_tiny(span):
            return False
        is_overwritten = any(other.alpha > MAX_CLEAR_ALPHA for other in self._sharing(span))
        return not is_overwritten and self._pixels.has_ink(span.box)

    def _overwriting(self, span: Span) -> list[Span]:
        return [other for other in self._sharing(span) if letters(other.text) != letters(span.text)]

    def _sharing(self, span: Span) -> list[Span]:
        return [
            other
            for line in self._index.lines_at(span.box.grown(span.size / 4))
            for other in line.spans
            if other is not span
            and max(span.box.share_inside(other.box), other.box.share_inside(span.box))
            >= MIN_OVERLAP
        ]

    @cached_property
    def _runs(self) -> list[tuple[int, Box, str]]:
        return letters_painted(self._content.page)


def _blocks(findings: list[Finding], content: PageContent) -> list[Block]:
    """Join neighbours hidden for one reason. Spacers, and shadows of visible words, are dropped."""
    index = TextIndex(content)
    blocks = []
    for reason, group in groupby(findings, key=lambda finding: finding[1]):
        spans = [span for span, _ in group if not _repeats_visible_text(span, index)]
        for passage in _passages(spans):
            text = " ".join(_joined(passage).split())
            if any(char.isalnum() for char in text):
                box = enclose(span.box for span in passage)
                blocks.append(Block(text=text, box=box, layer="hidden", hidden_reason=reason))
    return blocks


def _repeats_visible_text(span: Span, index: TextIndex) -> bool:
    own = letters(span.text)
    return any(own in letters(line.text) for line in index.lines_at(span.box))


def _passages(spans: list[Span]) -> Iterator[list[Span]]:
    passage: list[Span] = []
    for span in spans:
        if passage and abs(span.box.center_y - passage[-1].box.center_y) > 2 * max(span.size, 1):
            yield passage
            passage = []
        passage.append(span)
    if passage:
        yield passage


def _joined(spans: list[Span]) -> str:
    parts = [spans[0].text]
    for before, span in pairwise(spans):
        adjoins = abs(span.box.left - before.box.right) < 0.1 * span.size
        parts.append(span.text if adjoins else f" {span.text}")
    return "".join(parts)


def _is_tiny(span: Span) -> bool:
    # A font may be drawn at a scale of its own, so its letters must be narrow too.
    longer_side = max(span.box.width, span.box.height)
    return span.size <= MAX_TINY_SIZE_PT and longer_side <= MAX_TINY_SIZE_PT * len(span.text)


def _top_patch(patches: list[Patch], span: Span) -> Patch | None:
    return next((patch for patch in reversed(patches) if patch.box.holds_center_of(span.box)), None)


def _core(span: Span) -> Box:
    """Return the span's box without the margins that neighbouring lines reach into."""
    return span.box.grown(-0.15 * min(span.box.width, span.box.height))


def _length(spans: list[Span]) -> int:
    return sum(len(span.text) for span in spans)


def _rgb(color: int) -> tuple[int, int, int]:
    return color >> 16 & 255, color >> 8 & 255, color & 255


def _distance(one: tuple[int, int, int], other: tuple[int, int, int]) -> int:
    return max(abs(one[0] - other[0]), abs(one[1] - other[1]), abs(one[2] - other[2]))
