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
from quire_worker.formats.pdf.content import PageContent, Span
from quire_worker.formats.pdf.grouping import runs_of
from quire_worker.formats.pdf.spans import TextIndex, remove_spans
from quire_worker.formats.pdf.visibility.paint import (
    Cover,
    Patch,
    find_covers,
    glyphs,
    letters_painted_on,
    opaque_patches,
)
from quire_worker.formats.pdf.visibility.unpainted import (
    clipped_words,
    spans_in_off_layers,
    take_off_page_spans,
)

if TYPE_CHECKING:
    from quire_worker.formats.pdf.visibility.pixels import Pixels

# Colours and alpha are in levels of 255.
MAX_CLEAR_ALPHA = 10
MAX_SAME_COLOR_DISTANCE = 16
MAX_COVERED_CONTRAST = 3
MAX_TINY_SIZE_PT = 1.5
MIN_SCAN_COVERAGE = 0.5
MIN_LAYER_SHARE = 0.5
MIN_PLAIN_LAYER_SHARE = 0.95
MIN_PLAIN_LAYER_SPANS = 20
LAYER_SAMPLE_SPANS = 40
MIN_OVERLAP = 0.3  # Of a span's box, for another span to count as written in the same place.

_WHITE = (255, 255, 255)

Finding = tuple[Span, HiddenReason]


class HiddenText(msgspec.Struct):
    blocks: list[Block] = []
    has_ocr_layer: bool = False  # The text is unseen, but spells out a scan that is seen.


def take_hidden_text(content: PageContent) -> HiddenText:
    """Remove hidden text from the page's lines, and return it as blocks."""
    clipped = clipped_words(content)
    off_page = take_off_page_spans(content)
    inspection = _Inspection(content)
    has_ocr_layer = inspection.is_ocr_layer()
    found = inspection.findings(has_ocr_layer=has_ocr_layer)
    findings = list({id(span): (span, reason) for span, reason in found}.values())
    remove_spans(content, [span for span, _ in findings])
    findings += [(span, "layer_off") for span in spans_in_off_layers(content.page)]
    findings += [(span, "off_page") for span in off_page]
    findings += [(span, "clipped") for span in clipped]
    return HiddenText(_blocks(findings, content), has_ocr_layer)


class _Inspection:
    def __init__(self, content: PageContent) -> None:
        self._content = content
        self._index = TextIndex(content)
        patches = opaque_patches(content)
        self._under = _under_covers(find_covers(content, patches), self._index)
        self._spans = [span for line in content.lines for span in line.spans]
        self._clear = [span for span in self._spans if span.alpha <= MAX_CLEAR_ALPHA]
        self._faint = list(_faint(self._spans, patches, content.images))

    def findings(self, *, has_ocr_layer: bool) -> list[Finding]:
        """A span may be found twice. Its last reason is the one to give."""
        if has_ocr_layer and not self._clear:
            return []  # The layer lies under the scan, where its colour and size mean nothing.
        found: list[Finding] = [(span, "same_color") for span in self._faint if self._blends(span)]
        found += [(span, "covered") for span, cover in self._under if self._is_covered(span, cover)]
        if not has_ocr_layer:
            found += [(span, "tiny") for span in self._spans if _is_tiny(span)]
            found += [(s, "transparent") for s in self._clear if not self._spells_out_ink(s)]
        return found

    def is_ocr_layer(self) -> bool:
        """Say whether most of the text is unseen, but lies on writing in a page-sized image."""
        unseen = self._clear or [span for span, cover in self._under if cover.is_image]
        share = _length(unseen) / _length(self._spans) if unseen else 0
        if share < MIN_LAYER_SHARE or _pictured_share(self._content) < MIN_SCAN_COVERAGE:
            return False
        if len(self._clear) >= MIN_PLAIN_LAYER_SPANS and share >= MIN_PLAIN_LAYER_SHARE:
            return True  # Decoding the scan to make sure would cost ten times the rest of the page.
        pixels, sample = self._pixels, unseen[:: len(unseen) // LAYER_SAMPLE_SPANS + 1]
        inked = [span for span in sample if pixels.has_ink(span.box)]
        if not self._clear:  # The image may let the text show through, as a watermark does.
            inked = [
                span for span in inked if not pixels.shows_text(span.box, MAX_COVERED_CONTRAST)
            ]
        return _length(inked) >= MIN_LAYER_SHARE * _length(sample)

    @cached_property
    def _pixels(self) -> "Pixels":
        from quire_worker.formats.pdf.visibility.pixels import Pixels

        suspects = (*self._faint, *self._clear, *(span for span, _ in self._under))
        page = self._content.frame
        return Pixels(self._content.page, enclose(s.box for s in suspects).intersection(page))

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
        if cover.is_image or not self._overwriting(span):
            return False
        # A patch with new words on it: only the order of painting tells the old from the new.
        return glyphs(span.text) not in letters_painted_on(cover, self._content)

    def _spells_out_ink(self, span: Span) -> bool:
        """Say whether clear text stands for letters that an image or outlines draw in its place."""
        content = self._content
        if not (content.images or content.has_drawings) or _is_tiny(span):
            return False
        is_overwritten = any(other.alpha > MAX_CLEAR_ALPHA for other in self._sharing(span))
        # A letter or two have too little ink to judge by, so their neighbours' counts too.
        is_short = len(span.text.strip()) <= 2
        margin = max(span.box.width, span.box.height) if is_short else span.size / 4
        return not is_overwritten and self._pixels.has_ink(span.box.grown(margin))

    def _overwriting(self, span: Span) -> list[Span]:
        return [other for other in self._sharing(span) if glyphs(other.text) != glyphs(span.text)]

    def _sharing(self, span: Span) -> list[Span]:
        return [
            other
            for line in self._index.lines_at(span.box.grown(span.size / 4))
            for other in line.spans
            if other is not span and span.box.overlap(other.box) >= MIN_OVERLAP
        ]


def _under_covers(covers: list[Cover], index: TextIndex) -> list[tuple[Span, Cover]]:
    for cover in covers:  # All cuts come first, since a later one replaces the span that it cuts.
        for line in index.lines_at(cover.box):
            # A cut reads all of the page's text, and a scan covers every line of its own whole.
            if line.box.intersection(cover.outline) != line.box:
                index.isolate(line, cover.box)
    return [
        (span, cover)
        for cover in covers
        for line in index.lines_at(cover.box)
        for span in line.spans
        if span.alpha > MAX_CLEAR_ALPHA and cover.box.holds_center_of(span.box)
    ]


def _faint(spans: list[Span], patches: list[Patch], images: list[Box]) -> Iterator[Span]:
    """Yield the spans whose colour is near that of the paper or of the patch in their place."""
    for color in {span.color for span in spans}:
        ink = _rgb(color)
        is_pale = _distance(ink, _WHITE) <= MAX_SAME_COLOR_DISTANCE
        alike = [p for p in patches if _distance(ink, p.color) <= MAX_SAME_COLOR_DISTANCE]
        for span in spans if is_pale or alike else ():
            if span.color != color or span.alpha <= MAX_CLEAR_ALPHA:
                continue
            if is_pale or _top_patch(alike, span):
                patch = _top_patch(patches, span)
                is_alike = patch is None or patch in alike
                if is_alike or any(image.holds_center_of(span.box) for image in images):
                    yield span


def _blocks(findings: list[Finding], content: PageContent) -> list[Block]:
    """Join neighbours hidden for one reason. Spacers, and shadows of visible words, are dropped."""
    index = TextIndex(content)
    blocks = []
    for reason, group in groupby(findings, key=lambda finding: finding[1]):
        spans = [span for span, _ in group if not _repeats_visible_text(span, index)]
        for passage in runs_of(spans, _stays_in_passage):
            text = " ".join(_joined(passage).split())
            if any(char.isalnum() for char in text):
                box = enclose(span.box for span in passage)
                blocks.append(Block(text=text, box=box, layer="hidden", hidden_reason=reason))
    return blocks


def _repeats_visible_text(span: Span, index: TextIndex) -> bool:
    own = glyphs(span.text)
    return any(own in glyphs(line.text) for line in index.lines_at(span.box))


def _stays_in_passage(passage: list[Span], span: Span) -> bool:
    return abs(span.box.center_y - passage[-1].box.center_y) <= 2 * max(span.size, 1)


def _joined(spans: list[Span]) -> str:
    parts = [spans[0].text]
    for before, span in pairwise(spans):
        adjoins = abs(span.box.left - before.box.right) < 0.1 * span.size
        parts.append(span.text if adjoins else f" {span.text}")
    return "".join(parts)


def _is_tiny(span: Span) -> bool:
    if span.size > MAX_TINY_SIZE_PT:
        return False
    # A font may be drawn at a scale of its own, so its letters must be narrow too.
    return max(span.box.width, span.box.height) <= MAX_TINY_SIZE_PT * len(span.text)


def _pictured_share(content: PageContent) -> float:
    return sum(content.frame.share_inside(image) for image in content.images)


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
