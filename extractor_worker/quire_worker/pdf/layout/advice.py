"""Settles doubtful roles with the regions that the layout model sees."""

from collections.abc import Sequence

from quire_model.elements import Role
from quire_model.profile import Profile
from quire_worker.pdf.layout.paragraphs import Paragraph
from quire_worker.pdf.layout_model import Region, RegionKind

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
    return paragraph.role in ("text", "heading") and paragraph.confidence < 1.0


def wants_advice(paragraphs: Sequence[Paragraph], profile: Profile) -> bool:
    """Tell whether a heading is in doubt that the rest of the document does not settle."""
    return not profile.bookmarks and any(map(is_doubtful, paragraphs))


def take_advice(paragraphs: Sequence[Paragraph], regions: Sequence[Region]) -> None:
    """Let the model decide doubtful headings, and name the notes that geometry took for text."""
    for paragraph in paragraphs:
        if paragraph.role not in ("text", "heading"):
            continue
        region = max(regions, key=lambda r: paragraph.box.share_inside(r.box), default=None)
        if region is None or paragraph.box.share_inside(region.box) < 0.5:
            continue
        advised = _ROLES.get(region.kind, "text")
        if is_doubtful(paragraph):
            agreed = advised == paragraph.role
            paragraph.role = advised
            paragraph.confidence = AGREED_CONFIDENCE if agreed else OVERRULED_CONFIDENCE
        elif paragraph.role == "text" and advised not in ("text", "heading"):
            paragraph.role, paragraph.confidence = advised, OVERRULED_CONFIDENCE
