"""The eight looks that a document or workbook can take, and the colours that have names.

Sizes are in points, spacing in twips (1440 an inch), borders in eighths of a point, and colours
are six hex digits. Field names in camel case are the keys of the tools' `style` argument.
"""

import re
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from quire_model.errors import Code, QuireError

FontSize = Annotated[float, Meta(ge=1, le=400)]
Twips = Annotated[int, Meta(ge=0, le=31_680)]  # Word's largest measure is 22 inches.
BorderWidth = Annotated[int, Meta(ge=0, le=96)]
FontName = Annotated[str, Meta(pattern=r"^[^\x00-\x1f\"\\;{}<>]{1,64}$")]
Alignment = Literal["left", "center", "right", "both"]
Underline = Literal["none", "single", "double"]
BorderStyle = Literal["single", "double", "dashed", "dotted", "none"]

NAMED_COLORS = {
    "WHITE": "FFFFFF",
    "BLACK": "1A1A1A",
    "BLUE": "2563EB",
    "GREEN": "22C55E",
    "RED": "EF4444",
    "YELLOW": "EAB308",
    "ORANGE": "F97316",
    "PURPLE": "A855F7",
    "TEAL": "14B8A6",
    "INDIGO": "6366F1",
    "GRAY_50": "F9FAFB",
    "GRAY_100": "F3F4F6",
    "GRAY_200": "E5E7EB",
    "GRAY_300": "D1D5DB",
    "GRAY_400": "9CA3AF",
    "GRAY_500": "6B7280",
    "GRAY_600": "4B5563",
    "GRAY_700": "374151",
    "GRAY_800": "1F2937",
    "GRAY_900": "111827",
}
LINK_COLOR = NAMED_COLORS["BLUE"]
CAPTION_COLOR = NAMED_COLORS["GRAY_600"]
LIGHT_FILL_LUMA = 140  # Of 255.
QUOTE_INDENT = 480
LIST_INDENT = 360  # Of each level, and of the hanging marker.


def color_of(value: str) -> str:
    """Return six upper-case hex digits for a colour's name, `#abc` or `#aabbcc` (`#` optional)."""
    spelled = re.sub(r"[ -]", "_", value.strip().removeprefix("#").upper()).replace("GREY", "GRAY")
    if re.fullmatch(r"[0-9A-F]{6}", spelled):
        return spelled
    if re.fullmatch(r"[0-9A-F]{3}", spelled):
        return "".join(digit * 2 for digit in spelled)
    if named := NAMED_COLORS.get("GRAY_500" if spelled == "GRAY" else spelled):
        return named
    raise QuireError(
        Code.INVALID_COLOR,
        f"{value[:40]!r} is not a colour. Give hex digits such as 2563EB, or one of "
        f"{', '.join(NAMED_COLORS)}.",
    )


def ink_on(fill: str) -> str:
    """Return the text colour, dark or white, that reads better on a fill."""
    red, green, blue = bytes.fromhex(fill)
    is_light = 0.299 * red + 0.587 * green + 0.114 * blue > LIGHT_FILL_LUMA
    return NAMED_COLORS["GRAY_900" if is_light else "WHITE"]


class Style(msgspec.Struct, frozen=True, rename="camel", forbid_unknown_fields=True):
    """Base of a preset's groups."""


class Font(Style, frozen=True):
    family: FontName
    size: FontSize
    color: str
    bold: bool = False


class ParagraphStyle(Style, frozen=True):
    alignment: Alignment
    spacing_before: Twips
    spacing_after: Twips
    line_spacing: Annotated[float, Meta(ge=0.5, le=10)]  # In lines.


class Border(Style, frozen=True):
    color: str = "999999"
    size: BorderWidth = 4
    style: BorderStyle = "single"
    space: Annotated[int, Meta(ge=0, le=31)] = 6  # Points between the text and the line.


class HeadingStyle(Style, frozen=True):
    size: FontSize
    color: str
    spacing_before: Twips
    spacing_after: Twips
    bold: bool = True
    italic: bool = False
    underline: Underline = "none"
    alignment: Alignment = "left"
    small_caps: bool = False
    character_spacing: Annotated[int, Meta(ge=-200, le=1000)] = 0
    border_bottom: Border | None = None


class TableStyle(Style, frozen=True):
    header_fill: str | None
    header_font_color: str
    zebra_fill: str | None
    border_color: str
    outside_border_width: BorderWidth
    inside_border_color: str
    inside_border_width: BorderWidth = 2
    border_style: BorderStyle = "single"
    zebra_interval: Annotated[int, Meta(ge=1, le=100)] = 2


class CodeStyle(Style, frozen=True):
    font_size: FontSize
    color: str
    background_color: str
    border_color: str
    font_family: FontName = "Courier New"


class QuoteStyle(Style, frozen=True):
    bar_color: str = "CCCCCC"
    color: str | None = None  # None is the body's colour.


class ExcelStyle(Style, frozen=True):
    """A workbook's header row and stripes. Its body takes the preset's `font`."""

    header_size: FontSize
    header_fill: str | None
    header_color: str
    zebra_fill: str


class Preset(Style, frozen=True, kw_only=True):
    name: str
    description: str
    font: Font
    heading_font: FontName
    paragraph: ParagraphStyle
    title: HeadingStyle
    heading1: HeadingStyle
    heading2: HeadingStyle
    heading3: HeadingStyle
    table: TableStyle
    code: CodeStyle
    excel: ExcelStyle
    quote: QuoteStyle = QuoteStyle()
    rule_color: str = "CCCCCC"

    def with_header_fill(self, fill: str) -> "Preset":
        table = replace(self.table, header_fill=fill, header_font_color=ink_on(fill))
        return replace(self, table=table)

    def heading(self, level: int) -> HeadingStyle:
        """Return the look of a heading. Levels past the third step down to the body's size."""
        if level <= 3:
            return (self.heading1, self.heading2, self.heading3)[level - 1]
        return replace(self.heading3, size=self.font.size, bold=level < 6, italic=level > 4)


def _title(size: float, color: str, before: int, after: int, **look: Any) -> HeadingStyle:
    return HeadingStyle(size, color, before, after, **{"alignment": "center", **look})


_PRESETS = (
    Preset(
        name="claude-like",
        description="Modern and airy, in slate tones",
        font=Font("Calibri", 11, "1F2937"),
        heading_font="Calibri",
        paragraph=ParagraphStyle("left", 0, 200, 1.5),
        title=_title(28, "0F172A", 240, 480, alignment="left"),
        heading1=HeadingStyle(22, "0F172A", 480, 240),
        heading2=HeadingStyle(16, "1E293B", 360, 200),
        heading3=HeadingStyle(13, "334155", 280, 160),
        table=TableStyle("F1F5F9", "0F172A", "F8FAFC", "E2E8F0", 4, "E2E8F0"),
        code=CodeStyle(10, "0F172A", "F8FAFC", "E2E8F0", "Consolas"),
        excel=ExcelStyle(11, "F1F5F9", "0F172A", "FAFAFA"),
        quote=QuoteStyle("94A3B8", "475569"),
        rule_color="E2E8F0",
    ),
    Preset(
        name="minimal",
        description="Plain and compact, in greys",
        font=Font("Arial", 11, "333333"),
        heading_font="Arial",
        paragraph=ParagraphStyle("left", 120, 120, 1),
        title=_title(24, "111111", 240, 120),
        heading1=HeadingStyle(16, "111111", 280, 140),
        heading2=HeadingStyle(14, "1A1A1A", 240, 120),
        heading3=HeadingStyle(12, "333333", 200, 100),
        table=TableStyle("F2F2F2", "333333", "FAFAFA", "D9D9D9", 4, "E8E8E8"),
        code=CodeStyle(9, "1A1A1A", "F5F5F5", "E0E0E0"),
        excel=ExcelStyle(11, "4472C4", "FFFFFF", "FAFAFA"),
    ),
    Preset(
        name="professional",
        description="Classic serif type, justified",
        font=Font("Garamond", 11, "2C2C2C"),
        heading_font="Cambria",
        paragraph=ParagraphStyle("both", 180, 180, 1.25),
        title=_title(
            22, "1A1A1A", 480, 300, small_caps=True, character_spacing=60, border_bottom=Border()
        ),
        heading1=HeadingStyle(16, "1A1A1A", 360, 200, underline="single"),
        heading2=HeadingStyle(14, "3A3A3A", 300, 160, italic=True, underline="double"),
        heading3=HeadingStyle(12, "3A3A3A", 240, 140),
        table=TableStyle("2C2C2C", "FFFFFF", "F5F5F3", "999999", 6, "CCCCCC"),
        code=CodeStyle(9, "2C2C2C", "F5F0EB", "D9D0C7"),
        excel=ExcelStyle(11, "3A3A3A", "FFFFFF", "F5F5F3"),
    ),
    Preset(
        name="technical",
        description="Navy and cyan, for specifications and manuals",
        font=Font("Arial", 11, "1A1A1A"),
        heading_font="Segoe UI",
        paragraph=ParagraphStyle("left", 140, 140, 1.2),
        title=_title(26, "0D1B2A", 280, 160, alignment="left", border_bottom=Border("00B4D8", 6)),
        heading1=HeadingStyle(18, "0D1B2A", 320, 160),
        heading2=HeadingStyle(15, "1B263B", 280, 160, underline="single"),
        heading3=HeadingStyle(13, "415A77", 220, 120),
        table=TableStyle("0D1B2A", "FFFFFF", "E0E1DD", "1B263B", 6, "778DA9"),
        code=CodeStyle(10, "0D1B2A", "F8F9FA", "48CAE4"),
        excel=ExcelStyle(11, "0D1B2A", "FFFFFF", "F0F0F0"),
    ),
    Preset(
        name="legal",
        description="Black on white, double-spaced, for contracts and filings",
        font=Font("Times New Roman", 12, "000000"),
        heading_font="Times New Roman",
        paragraph=ParagraphStyle("both", 240, 240, 2),
        title=_title(16, "000000", 480, 480, underline="single"),
        heading1=HeadingStyle(16, "000000", 360, 240, underline="single"),
        heading2=HeadingStyle(14, "3A3A3A", 240, 160, underline="double"),
        heading3=HeadingStyle(12, "4C4C4C", 200, 120, underline="single"),
        table=TableStyle(None, "000000", None, "000000", 8, "000000", 8),
        code=CodeStyle(10, "000000", "F5F5F5", "D9D9D9"),
        excel=ExcelStyle(12, None, "000000", "F5F5F5"),
    ),
    Preset(
        name="business",
        description="Corporate navy, for reports and proposals",
        font=Font("Calibri", 11, "333333"),
        heading_font="Calibri Light",
        paragraph=ParagraphStyle("left", 140, 140, 1.2),
        title=_title(
            28, "1B263B", 360, 280, character_spacing=40, border_bottom=Border("1B263B", 8)
        ),
        heading1=HeadingStyle(18, "1B263B", 320, 180),
        heading2=HeadingStyle(15, "415A77", 260, 140),
        heading3=HeadingStyle(13, "778DA9", 200, 120),
        table=TableStyle("1B263B", "FFFFFF", "E0E1DD", "778DA9", 6, "778DA9"),
        code=CodeStyle(9, "1B263B", "E0E1DD", "778DA9"),
        excel=ExcelStyle(11, "1B263B", "FFFFFF", "EBF1F7"),
    ),
    Preset(
        name="casual",
        description="Warm orange, for newsletters and team notes",
        font=Font("Verdana", 12, "333333"),
        heading_font="Trebuchet MS",
        paragraph=ParagraphStyle("left", 120, 120, 1.15),
        title=_title(28, "E65100", 200, 200, border_bottom=Border("FF9800", 6)),
        heading1=HeadingStyle(18, "E65100", 240, 140),
        heading2=HeadingStyle(16, "F57C00", 200, 120),
        heading3=HeadingStyle(14, "FF9800", 180, 100),
        table=TableStyle("E65100", "FFFFFF", "FFF3E0", "FF9800", 6, "FFD180"),
        code=CodeStyle(10, "5D4037", "FFF8E1", "FFD180"),
        excel=ExcelStyle(12, "FF9800", "FFFFFF", "FFF3E0"),
    ),
    Preset(
        name="colorful",
        description="Vivid purple, centred, for announcements",
        font=Font("Arial", 12, "4A148C"),
        heading_font="Century Gothic",
        paragraph=ParagraphStyle("center", 120, 120, 1),
        title=replace(
            _title(28, "4A148C", 200, 200, small_caps=True, character_spacing=80),
            border_bottom=Border("7B1FA2", 8, "double"),
        ),
        heading1=HeadingStyle(20, "7B1FA2", 280, 160),
        heading2=HeadingStyle(17, "8E24AA", 240, 140),
        heading3=HeadingStyle(15, "9C27B0", 200, 120),
        table=TableStyle("4A148C", "FFFFFF", "F3E5F5", "7B1FA2", 8, "CE93D8", 4, "double"),
        code=CodeStyle(10, "4A148C", "F3E5F5", "CE93D8"),
        excel=ExcelStyle(12, "7B1FA2", "FFFFFF", "F3E5F5"),
    ),
)
PRESETS = {preset.name: preset for preset in _PRESETS}


def preset_named(name: str | None) -> Preset:
    """Return the preset of that name, in any case, or `minimal` when there is none."""
    return PRESETS.get((name or "").strip().lower(), PRESETS["minimal"])


class TagTemplate(msgspec.Struct, frozen=True):
    """A preset that a document gets by carrying one of some tags."""

    tag: str
    name: str
    description: str
    preset: str
    further_tags: tuple[str, ...]


TAG_TEMPLATES = (
    TagTemplate(
        "claude-like",
        "Claude-like",
        "General documents with a modern, airy look",
        "claude-like",
        ("claude", "professional", "modern-doc"),
    ),
    TagTemplate(
        "marketing",
        "Marketing",
        "Launches, promotions and announcements",
        "colorful",
        ("promo", "launch", "announcement"),
    ),
    TagTemplate(
        "technical-docs",
        "Technical documentation",
        "Specifications, API references and manuals",
        "technical",
        ("technical", "api", "developer", "docs", "code"),
    ),
    TagTemplate(
        "business-report",
        "Business report",
        "Reports, proposals and presentations",
        "business",
        ("business", "report", "proposal", "presentation"),
    ),
    TagTemplate("legal", "Legal", "Contracts and agreements", "legal", ("contract", "agreement")),
)


def template_for_tag(tag: str) -> TagTemplate | None:
    wanted = tag.strip().lower()
    return next((t for t in TAG_TEMPLATES if wanted == t.tag or wanted in t.further_tags), None)


# After the preset's own accent, for the further series of a chart.
CHART_COLORS = ("2A9D8F", "E9A23B", "8D99AE", "C8553D", "5B8DEF", "8E6BBF", "6A994E", "B5838D")
