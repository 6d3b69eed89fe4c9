"""A file's styles, found by name, since their IDs differ with Word's language."""

from quire_model.presets import Preset
from quire_worker.formats.docx.write.definitions import define
from quire_worker.formats.docx.write.file import WordFile
from quire_worker.formats.docx.xml import W, copies, drop, ordered, put, value_of, w
from quire_worker.ooxml.package import Xml, is_true

_OUR_OWN = ("Quire", "Table Text", "Figure", "Divider")
_MAX_ANCESTORS = 20  # A damaged file's styles may be based on each other.
_BODY_TEXT_LEVEL = 9


class Styles:
    def __init__(self, file: WordFile, preset: Preset, is_foreign: bool) -> None:
        """A foreign file has its own look: styles added to it keep its typeface and colours."""
        self._file = file
        self._preset = preset
        self._is_foreign = is_foreign
        root = file.existing("styles")
        styles = [] if root is None else root.findall(W + "style")
        self._by_id = {style.get(W + "styleId", ""): style for style in styles}
        self._ids = {self.local_name(identifier): identifier for identifier in self._by_id}
        for identifier, style in self._by_id.items():
            if style.get(W + "type") == "paragraph" and is_true(style.get(W + "default")):
                self._ids["normal"] = identifier
        self._levels: dict[str | None, int] = {}

    def has(self, name: str) -> bool:
        return name.lower() in self._ids

    def id_of(self, name: str) -> str:
        """Return a style's ID. A style that the file lacks is added from the preset."""
        return self._ids.get(name.lower()) or self._add(name)

    def local_name(self, identifier: str | None) -> str:
        """Return a style's name in lower case. No style is `normal`."""
        if identifier is None:
            return "normal"
        return (value_of(self._by_id.get(identifier), "name") or identifier).lower()

    @property
    def custom_names(self) -> list[str]:
        custom = (s for s in self._by_id.values() if is_true(s.get(W + "customStyle")))
        return [value_of(style, "name") or "" for style in custom]

    def heading_level(self, paragraph: Xml) -> int:
        """Return 1 to 9 for a heading, else 0."""
        if direct := value_of(paragraph, "pPr", "outlineLvl"):
            return _level(direct)
        style = value_of(paragraph, "pPr", "pStyle")
        if style not in self._levels:
            self._levels[style] = self._style_level(style)
        return self._levels[style]

    def list_id(self, paragraph: Xml) -> str | None:
        """Return the numbering that a paragraph has, directly or through its style."""
        holders = [paragraph, *self._lineage(value_of(paragraph, "pPr", "pStyle"))]
        found = next(filter(None, (value_of(h, "pPr", "numPr", "numId") for h in holders)), None)
        return None if found == "0" else found

    def redefine(self, name: str) -> None:
        """Give a style the preset's look. It keeps its ID, its numbering and its language."""
        style, definition = self._by_id[self.id_of(name)], define(name, self._preset)
        numbering = copies(style.findall(f"{W}pPr/{W}numPr"))
        if numbering:
            numbering += copies(style.findall(f"{W}pPr/{W}ind"))
        language = copies(style.findall(f"{W}rPr/{W}lang"))
        drop(style, "pPr", "rPr", "tblPr")
        paragraph = ordered("pPr", [*definition.paragraph, *numbering])
        for part in (paragraph, ordered("rPr", [*definition.run, *language]), *definition.table):
            if part is not None:
                put(style, part)

    def _add(self, name: str) -> str:
        definition = define(name, self._preset)
        identifier = "".join(word[0].upper() + word[1:] for word in name.split())
        while identifier in self._by_id:
            identifier += "Q"
        base = self._ids.get("normal") if definition.kind == "paragraph" else None
        run = ordered("rPr", definition.run)
        if self._is_foreign and run is not None and not name.startswith(("HTML", "Hyperlink")):
            drop(run, "rFonts", "color", *(("sz", "szCs") if name == "Table Text" else ()))
        style = w(
            "style",
            w("name", val=name),
            w("basedOn", val=base) if base else None,
            w("next", val=base) if base and definition.leads_to_body else None,
            w("qFormat") if definition.kind == "paragraph" else None,
            ordered("pPr", definition.paragraph),
            run,
            *definition.table,
            type=definition.kind,
            default=1 if name == "Normal" else None,
            customStyle=1 if name.startswith(_OUR_OWN) else None,
            styleId=identifier,
        )
        self._file.part("styles").append(style)
        self._by_id[identifier], self._ids[name.lower()] = style, identifier
        self._levels.clear()
        return identifier

    def _lineage(self, identifier: str | None) -> list[Xml]:
        styles: list[Xml] = []
        while identifier in self._by_id and len(styles) < _MAX_ANCESTORS:
            styles.append(self._by_id[identifier])
            identifier = value_of(styles[-1], "basedOn")
        return styles

    def _style_level(self, identifier: str | None) -> int:
        for style in self._lineage(identifier):
            if level := value_of(style, "pPr", "outlineLvl"):
                return _level(level)
            if level_by_name := _level_in_name(value_of(style, "name") or ""):
                return level_by_name
        return _level_in_name(identifier or "")


def _level(outline: str) -> int:
    return int(outline) + 1 if outline.isdecimal() and int(outline) < _BODY_TEXT_LEVEL else 0


def _level_in_name(name: str) -> int:
    rest = name.lower().removeprefix("heading").strip()
    return int(rest) if rest != name and len(rest) == 1 and rest.isdecimal() else 0
