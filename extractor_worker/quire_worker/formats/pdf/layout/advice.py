"""Settles doubtful roles with the regions that the layout model sees."""

from collections.abc import Sequence

from quire_model.elements import Role
from quire_model.profile import Profile
from quire_worker.formats.pdf.layout.paragraphs import Paragraph
from quire_worker.formats.pdf.native.layout_model import Region, RegionKind

# The model finds more missed headings than false ones, so plain text is doubted sooner.
SURE_CONFIDENCE: dict[Role, float] = {"text": 0.75, "heading": 0.65}
AGREED_CONFIDENCE = 0.95
OVERRULED_CONFIDENCE = 0.7

_ROLES: dict[RegionKind, Role] = {
    "title": "heading",
    "section-header": "heading",
    "caption": "caption",
    "footnote": "footnote",
    "formula": "formula",
}


def is_doubtful(paragraph: Paragraph) -> bool:
    return paragraph.confidence < SURE_CONFIDENCE.get(paragraph.role, 0.0)


def wants_advice(paragraphs: Sequence[Paragraph], profile: Profile) -> bool:
    """Tell whether a heading is in doubt that the rest of the document does not settle."""
    settled = profile.bookmarks or profile.heading_styles
    return not settled and any(map(is_doubtful, paragraphs))


def take_advice(paragraphs: Sequence[Paragraph], regions: Sequence[Region]) -> None:
    """Let the model decide doubtful headings, and name the notes that geometry took for text."""
    for paragraph in paragraphs:
        if paragraph.role not in ("text", "heading"):
            continue
        region = max(regions, key=lambda r: paragraph.box.share_inside(r.box), default=None)
        if region is None or paragraph.box.share_inside(region.box) < 0.5:
            continue
        advised = _ROLES.get(region.kind, "text")
        if advised == paragraph.role:
            paragraph.confidence = max(paragraph.confidence, AGREED_CONFIDENCE)
        elif _yields(paragraph, region.kind):
            paragraph.role, paragraph.confidence = advised, OVERRULED_CONFIDENCE


def _yields(paragraph: Paragraph, kind: RegionKind) -> bool:
    if paragraph.role == "heading":
        # The model calls any title near a picture its caption, or a part of it.
        return is_doubtful(paragraph) and kind not in ("picture", "caption", "table")
    return is_doubtful(paragraph) or _ROLES.get(kind) != "heading"
