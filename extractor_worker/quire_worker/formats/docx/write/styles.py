"""A file's styles, found by name, since their IDs differ with Word's language."""

from collections.abc import Callable

from quire_model.presets import Preset
from quire_worker.formats.docx.styles import Styles
from quire_worker.formats.docx.write.definitions import define
from quire_worker.formats.docx.xml import copies, drop, ordered, put, value_of, w
from quire_worker.ooxml.package import Xml, is_true
from quire_worker.ooxml.xml import W

_OUR_OWN = ("Quire", "Table Text", "Figure", "Divider")


class PresetStyles(Styles):
    def __init__(
        self, root: Xml, part: Callable[[], Xml], preset: Preset, is_foreign: bool
    ) -> None:
        """A foreign file has its own look: styles added to it keep its typeface and colours.

        `part` gives the part to add them to, which the file may not have yet.
        """
        super().__init__(root)
        self._part = part
        self._preset = preset
        self._is_foreign = is_foreign
        self._ids = {self.name_of(identifier): identifier for identifier in self._styles}
        for identifier, style in self._styles.items():
            if style.get(W + "type") == "paragraph" and is_true(style.get(W + "default")):
                self._ids["normal"] = identifier
        self._levels: dict[str | None, int] = {}

    def has(self, name: str) -> bool:
        return name.lower() in self._ids

    def id_of(self, name: str) -> str:
        """Return a style's ID. A style that the file lacks is added from the preset."""
        return self._ids.get(name.lower()) or self._add(name)

    @property
    def custom_names(self) -> list[str]:
        custom = (s for s in self._styles.values() if is_true(s.get(W + "customStyle")))
        return [value_of(style, "name") or "" for style in custom]

    def redefine(self, name: str) -> None:
        """Give a style the preset's look. It keeps its ID, its numbering and its language."""
        style, definition = self._styles[self.id_of(name)], define(name, self._preset)
        numbering = copies(style.findall(f"{W}pPr/{W}numPr"))
        if numbering:
            numbering += copies(style.findall(f"{W}pPr/{W}ind"))
        language = copies(style.findall(f"{W}rPr/{W}lang"))
        drop(style, "pPr", "rPr", "tblPr")
        paragraph = ordered("pPr", [*definition.paragraph, *numbering])
        for part in (paragraph, ordered("rPr", [*definition.run, *language]), *definition.table):
            if part is not None:
                put(style, part)
        self.forget_looks()

    def _add(self, name: str) -> str:
        definition = define(name, self._preset)
        identifier = "".join(word[0].upper() + word[1:] for word in name.split())
        while identifier in self._styles:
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
        self._part().append(style)
        self._styles[identifier], self._ids[name.lower()] = style, identifier
        self.forget_looks()
        return identifier
