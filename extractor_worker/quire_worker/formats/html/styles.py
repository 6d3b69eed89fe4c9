"""What CSS does to the meaning of text: it hides, strikes, raises or stresses it.

Of style sheets only the plain rules for one class or ID are followed, and none inside `@media`.
"""

import re
from typing import NamedTuple

from quire_model.elements import HiddenReason
from quire_model.marks import MarkKind
from quire_worker.document_state import kept_for_document
from quire_worker.flow.colors import WHITE, look_alike
from quire_worker.flow.spans import Style
from quire_worker.ooxml.package import Xml

MAX_UNSEEN_PIXELS = 1.0
MIN_OFF_PAGE_PIXELS = 999.0

_TAG_MARKS: dict[str, MarkKind] = {
    "b": "bold", "strong": "bold", "i": "italic", "em": "italic", "s": "strike", "del": "strike",
    "strike": "strike", "u": "underline", "sup": "superscript", "code": "code",
}  # fmt: skip
_SHEET_TOKEN = re.compile(r"/\*.*?(?:\*/|$)|[{}]|[^{}/]+|/", re.DOTALL)
_PLAIN_SELECTOR = re.compile(r"[.#][\w-]+")
_LENGTH = re.compile(r"(-?\d*\.?\d+)([a-z%]*)")
_RGB = re.compile(r"rgb\((\d+),(\d+),(\d+)\)")
_NAMED = {"white": WHITE, "black": "000000"}


class Look(NamedTuple):
    styles: tuple[Style, ...] = ()
    gone: HiddenReason | None = None  # Holds for all that is inside.
    is_invisible: bool = False
    is_tiny: bool = False
    ink: str = ""
    ground: str = ""  # Empty where it is not known.

    @property
    def hidden(self) -> HiddenReason | None:
        if self.gone or self.is_invisible:
            return self.gone or "marked_hidden"
        if self.is_tiny:
            return "tiny"
        if self.ink == "transparent":
            return "transparent"
        return "same_color" if look_alike(self.ink, self.ground) else None


class StyleSheet:
    def __init__(self, root: Xml) -> None:
        self._rules: dict[str, dict[str, str]] = {}
        sheets = [node.text or "" for node in root.iter("style")]
        for sheet in sheets:
            self._add_rules(sheet)
        # A rule that is not followed may set any colour.
        self._knows_colors = not any("background" in sheet for sheet in sheets) and not any(
            "stylesheet" in node.get("rel", "") for node in root.iter("link")
        )
        self.start = Look(ground=WHITE if self._knows_colors else "")

    def declared(self, node: Xml) -> dict[str, str]:
        found: dict[str, str] = {}
        if self._rules:
            names = (f".{name}" for name in node.get("class", "").split())
            for selector in (*names, f"#{node.get('id')}"):
                found |= self._rules.get(selector, {})
        return found | _declarations(node.get("style", ""))

    def look_of(self, node: Xml, css: dict[str, str], outer: Look) -> Look:
        styles = [*outer.styles, *((kind, None) for kind in _marks(str(node.tag), css))]
        if node.tag == "a" and (url := node.get("href", "")).startswith(("http", "mailto:")):
            styles.append(("link", url.strip()))
            css = {"color": "link", **css}
        ink = css.get("color") or node.get("color")
        ground = css.get("background-color") or css.get("background") or node.get("bgcolor")
        if "background-image" in css or node.get("background"):
            ground = "picture"
        if node.get("class") and not self._knows_colors:
            outer = outer._replace(ink="", ground="")
        size = _pixels(css.get("font-size"))
        # Mail sets a size of 0 on frames, and a true one on the text inside them.
        stays_tiny = outer.is_tiny and not ({"font", "font-size"} & css.keys() or node.get("class"))
        return Look(
            styles=tuple(dict.fromkeys(styles)),
            gone=outer.gone or _why_gone(node, css),
            is_invisible=css.get("visibility", "hidden" * outer.is_invisible) == "hidden",
            is_tiny=size <= MAX_UNSEEN_PIXELS if size is not None else stays_tiny,
            ink=_color(ink) if ink else outer.ink,
            ground=_color(ground) if ground and ground != "transparent" else outer.ground,
        )

    def _add_rules(self, sheet: str) -> None:
        depth, selectors, text = 0, "", ""
        for token in _SHEET_TOKEN.findall(sheet):
            if token == "{":
                depth, selectors, text = depth + 1, text.rpartition(";")[2] if not depth else "", ""
            elif token == "}":
                for selector in map(str.strip, selectors.split(",")):
                    if _PLAIN_SELECTOR.fullmatch(selector):
                        self._rules.setdefault(selector, {}).update(_declarations(text))
                depth, selectors, text = max(depth - 1, 0), "", ""
            elif not token.startswith("/*"):
                text += token


@kept_for_document(4096)  # A style may hold a whole picture.
def _declarations(style: str) -> dict[str, str]:
    pairs = (it.partition(":") for it in style.lower().replace("!important", "").split(";"))
    return {name.strip(): "".join(value.split()) for name, _, value in pairs if value}


def _marks(tag: str, css: dict[str, str]) -> list[MarkKind]:
    found: dict[MarkKind, bool] = {
        "bold": css.get("font-weight") in ("bold", "700", "800", "900"),
        "italic": css.get("font-style") == "italic",
        "strike": "line-through" in css.get("text-decoration", css.get("text-decoration-line", "")),
        "superscript": css.get("vertical-align") == "super"
        or (tag == "span" and css.get("position") == "relative" and css.get("top", "")[:1] == "-"),
    }
    own = [_TAG_MARKS[tag]] if tag in _TAG_MARKS else []
    return [*own, *(kind for kind, is_set in found.items() if is_set)]


def _why_gone(node: Xml, css: dict[str, str]) -> HiddenReason | None:
    if css.get("display", "none" * (node.get("hidden") in ("", "hidden"))) == "none":
        return "marked_hidden"
    if not css:
        return None
    if _pixels(css.get("opacity")) == 0:
        return "transparent"
    sizes = (_pixels(css.get(name)) for name in ("height", "max-height", "width", "max-width"))
    if css.get("overflow") == "hidden" and any(
        size is not None and size <= MAX_UNSEEN_PIXELS for size in sizes
    ):
        return "clipped"
    shifts = (_pixels(css.get(name)) or 0 for name in ("left", "top", "text-indent", "margin-left"))
    return "off_page" if min(shifts) <= -MIN_OFF_PAGE_PIXELS else None


def _pixels(value: str | None) -> float | None:
    """A length in other units is known only where it is 0."""
    found = _LENGTH.fullmatch(value or "")
    return (
        float(found[1]) if found and (found[2] in ("", "px", "pt") or not float(found[1])) else None
    )


def _color(value: str) -> str:
    if found := _RGB.fullmatch(value):
        return "".join(f"{min(int(it[:4]), 255):02x}" for it in found.groups())
    digits = _NAMED.get(value.lower(), value.lstrip("#"))
    return "".join(digit * 2 for digit in digits) if len(digits) == 3 else digits
