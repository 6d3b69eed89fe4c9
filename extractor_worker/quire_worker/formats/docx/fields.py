"""Word's fields, and the content controls that serve as form fields."""

import re
from collections.abc import Callable, Mapping

from msgspec import Struct

from quire_model.elements import FormField
from quire_worker.formats.docx.xml import is_on, value_of
from quire_worker.ooxml.package import Relationship, Xml, local_name
from quire_worker.ooxml.xml import R, W, integer

MAX_INSTRUCTION_CHARS = 4000
MAX_PROMPT_CHARS = 100
PLACEHOLDER = re.compile(r"\{\{ *([^{}\n]{1,100}?) *\}\}")
_HYPERLINK = re.compile(r'\s*HYPERLINK\s+(?:"([^"]+)"|([^\s"\\]\S*))(?:.*\\l\s+"([^"]*)")?', re.I)


class Field(Struct):
    """A field is an instruction and, after a separator, the result that the page shows."""

    begin: Xml
    form: Xml | None  # The settings of a legacy form field.
    instruction: str = ""
    showing: bool = False
    result: list[str] = []  # Kept only for a form field.

    @property
    def form_field(self) -> FormField:
        name = value_of(self.form, "name") or ""
        settings = {local_name(item): item for item in (() if self.form is None else self.form)}
        if (box := settings.get("checkBox")) is not None:
            state = box.find(W + "checked")
            return _checkbox(name, is_on(box.find(W + "default") if state is None else state))
        if (menu := settings.get("ddList")) is not None:
            options = dict(enumerate(map(value_of, menu.iterfind(W + "listEntry"))))
            chosen = options.get(integer(value_of(menu, "result") or value_of(menu, "default")))
            choices = tuple(filter(None, options.values()))
            return FormField(name=name, kind="choice", value=chosen or "", choices=choices)
        return FormField(name=name, kind="text", value="".join(self.result).strip())

    @property
    def drawn(self) -> str:
        """What Word draws for a form field where the file holds no text."""
        if "".join(self.result).strip():
            return ""
        field = self.form_field
        if field.kind == "checkbox":
            return "☒" if field.value == "checked" else "☐"
        return field.value or ""


def control_field(control: Xml, text: Callable[[], str]) -> list[FormField]:
    """Return a content control as a form field, unless it only wraps a building block."""
    properties = control.find(W + "sdtPr")
    settings = {local_name(item): item for item in (() if properties is None else properties)}
    own_name = value_of(properties, "alias") or value_of(properties, "tag") or ""
    name = control_name(control)
    if "checkbox" in settings:
        state = settings["checkbox"].find("{*}checked")
        return [_checkbox(name, state is not None and not {"0", "false"} & set(state.values()))]
    is_choice = "dropDownList" in settings or "comboBox" in settings
    if "docPartObj" in settings or not (
        own_name or is_choice or settings.keys() & {"text", "date"}
    ):
        return []
    is_empty = "showingPlcHdr" in settings
    return [
        FormField(
            name=name,
            kind="choice" if is_choice else "text",
            value="" if is_empty else text(),
            label=text()[:MAX_PROMPT_CHARS] if is_empty else "",
            choices=tuple(choices_of(control)),
        )
    ]


def control_name(control: Xml) -> str:
    """A control that has neither title nor tag goes by its ID."""
    names = (value_of(control, "sdtPr", it) for it in ("alias", "tag"))
    key = value_of(control, "sdtPr", "id")
    return next(filter(None, names), f"#{key}" if key else "")


def choices_of(control: Xml) -> dict[str, str]:
    """Return what a menu shows, each with the value that it stores."""
    items = control.iterfind(f"{W}sdtPr/*/{W}listItem")
    pairs = ((it.get(W + "displayText"), it.get(W + "value", "")) for it in items)
    return {shown or value: value for shown, value in pairs if value}


def link_target(instruction: str) -> str:
    """Return where a field leads, or "" if it is no link out of the document."""
    found = _HYPERLINK.match(instruction)
    return "#".join(filter(None, found.groups())).replace("\\\\", "\\") if found else ""


def wrapper_target(wrapper: Xml, relationships: Mapping[str, Relationship]) -> str:
    """Return the same of a `hyperlink` or a `fldSimple`."""
    if link := relationships.get(wrapper.get(R + "id", "")):
        return "#".join(filter(None, (link.target, wrapper.get(W + "anchor"))))
    return link_target(wrapper.get(W + "instr", ""))


def _checkbox(name: str, is_ticked: bool) -> FormField:
    return FormField(name=name, kind="checkbox", value="checked" if is_ticked else "unchecked")
