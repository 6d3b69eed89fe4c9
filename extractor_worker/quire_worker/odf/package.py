"""An OpenDocument file: its content, and the styles that bear on meaning."""

import re
from functools import cache

from quire_model.parts import Metadata
from quire_worker.archive import Archive
from quire_worker.flow.findings import Findings
from quire_worker.flow.spans import Style
from quire_worker.ooxml.package import Xml, damaged, encrypted, local_name

_URN = "{urn:oasis:names:tc:opendocument:xmlns:%s:1.0}"
TEXT, TABLE, DRAW, OFFICE, STYLE = (
    _URN % it for it in ("text", "table", "drawing", "office", "style")
)
MAX_INHERITANCE = 20


def attributes(node: Xml | None) -> dict[str, str]:
    """Return a node's attributes without their namespaces."""
    return {} if node is None else {str(k).rpartition("}")[2]: str(v) for k, v in node.items()}


class OpenDocument:
    def __init__(self, data: bytes, max_bytes: int, findings: Findings) -> None:
        self.archive, self.findings = Archive(data, max_bytes, "OpenDocument"), findings
        if self.archive.xml("META-INF/manifest.xml").find(".//{*}encryption-data") is not None:
            raise encrypted()
        self.content, self.shared = self.archive.xml("content.xml"), self.archive.xml("styles.xml")
        body = self.content.find(f"{OFFICE}body/*")
        if body is None:
            raise damaged("its content is missing")
        self.body = body
        meta = {
            local_name(it): (it.text or "")[:1000] for it in self.archive.xml("meta.xml").iter()
        }
        findings.metadata = Metadata(
            title=meta.get("title") or None, author=meta.get("initial-creator") or None
        )
        sheets = [
            it for root in (self.shared, self.content) for it in root if "styles" in str(it.tag)
        ]
        defined = [style for sheet in sheets for style in sheet]
        self._styles = {it.get(STYLE + "name"): it for it in defined if it.tag == STYLE + "style"}
        self.lists = {it.get(STYLE + "name"): it for it in defined if it.tag == TEXT + "list-style"}
        self.outline = next((it for it in defined if it.tag == TEXT + "outline-style"), None)
        self.settings = cache(self._settings)
        self.marks = cache(self._marks)

    def _settings(self, name: str | None) -> dict[str, str]:
        """Return all that a style sets or inherits."""
        found: dict[str, str] = {}
        for _ in range(MAX_INHERITANCE):
            if name is None or (style := self._styles.get(name)) is None:
                break
            for node in (style, *style):
                own = attributes(node)
                if "text-line-through-type" in own:  # Either of the two switches it on or off.
                    own.setdefault("text-line-through-style", own["text-line-through-type"])
                found = own | found
            found.setdefault(f"is {name}", "true")
            name = style.get(STYLE + "parent-style-name")
        return found

    def _marks(self, names: tuple[str | None, ...]) -> tuple[list[Style], dict[str, str]]:
        """Return the marks and settings of text under these styles, the innermost last."""
        look: dict[str, str] = {}
        for name in names:
            look |= self.settings(name)
        found: dict[Style, object] = {
            ("bold", None): look.get("font-weight") in ("bold", "700", "800", "900"),
            ("italic", None): look.get("font-style") == "italic",
            ("strike", None): look.get("text-line-through-style", "none") != "none",
            ("superscript", None): re.match("super|[1-9]", look.get("text-position", "")),
        }
        return [style for style, is_set in found.items() if is_set], look
