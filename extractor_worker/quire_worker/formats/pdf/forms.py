"""The values of a page's form fields, each with the label that a reader would give it."""

from typing import Literal

from quire_model.elements import Block, FormField
from quire_model.geometry import Box
from quire_worker.formats.pdf.annotations import MAX_NAME_LENGTH, MAX_TEXT_LENGTH, RawAnnotation
from quire_worker.formats.pdf.field_labels import printed_label
from quire_worker.formats.pdf.native.objects import (
    PdfObject,
    as_integer,
    as_name,
    as_text,
    exists,
    field_value,
    get,
    inherited,
    is_dictionary,
    items,
    one_or_many,
    value_for,
)
from quire_worker.formats.pdf.spans import TextIndex
from quire_worker.formats.pdf.text import clean, tidy

FieldKind = Literal["text", "checkbox", "radio", "choice", "signature"]

TICKED, UNTICKED = "☒", "☐"
MAX_LABEL_LENGTH = 200
MAX_FIELD_DEPTH = 32

_PASSWORD_FLAG = 1 << 13
_RADIO_FLAG = 1 << 15
_PUSH_BUTTON_FLAG = 1 << 16


def read_fields(annotations: list[RawAnnotation], index: TextIndex) -> list[Block]:
    """Return a block for each filled field, and for each box whether it is ticked or not."""
    widgets = [raw for raw in annotations if raw.subtype == "Widget"]
    boxes = [raw.box for raw in widgets if raw.box]
    blocks = []
    for raw in widgets:
        kind = _kind(raw.source)
        if kind is None:
            continue
        is_box = kind in ("checkbox", "radio")
        value = _state(raw.source) if is_box else _value(raw.source, kind)
        if not value or (value == "Off" and not raw.is_shown):
            continue
        field = FormField(name=_full_name(raw.source), kind=kind, value=value)
        label = _label(raw, field, index, boxes)
        blocks.append(
            Block(
                text=f"{shown_value(field)} {label}".strip()
                if is_box
                else f"{label}: {value}".removeprefix(": "),
                role="field",
                field=field,
                box=raw.box,
                layer="body" if raw.is_shown else "hidden",
                hidden_reason=None if raw.is_shown else "marked_hidden",
            )
        )
    return blocks


def shown_value(field: FormField) -> str:
    if field.kind in ("checkbox", "radio"):
        return UNTICKED if field.value == "Off" else TICKED
    return field.value


def _kind(widget: PdfObject) -> FieldKind | None:
    flags = as_integer(inherited(widget, "Ff"))
    match as_name(inherited(widget, "FT")):
        case "Tx":
            return "text"
        case "Ch":
            return "choice"
        case "Sig":
            return "signature"
        case "Btn" if not flags & _PUSH_BUTTON_FLAG:
            return "radio" if flags & _RADIO_FLAG else "checkbox"
        case _:
            return None


def _state(widget: PdfObject) -> str:
    """Return what this box stands for if it is ticked, and "Off" if not."""
    if state := as_text(get(widget, "AS"), MAX_NAME_LENGTH):
        return state
    # A group of boxes shares one value, which ticks only the box that has a look for it.
    value = as_name(inherited(widget, "V"))
    looks = get(widget, "AP/N")
    if value and (not exists(looks) or exists(value_for(looks, clean(value)))):
        return clean(value[:MAX_NAME_LENGTH])
    return "Off"


def _value(widget: PdfObject, kind: FieldKind) -> str | None:
    value = inherited(widget, "V")
    if kind == "signature":
        if not is_dictionary(value):
            return None
        signer = as_text(get(value, "Name"), MAX_NAME_LENGTH)
        return f"signed by {signer} (not verified)" if signer else "signed (not verified)"
    if kind == "choice":
        pairs = (list(items(option)) for option in items(inherited(widget, "Opt")))
        shown = {as_text(pair[0]): as_text(pair[1]) for pair in pairs if len(pair) == 2}
        chosen = map(as_text, one_or_many(value))
        return tidy(", ".join(shown.get(c) or c for c in chosen if c), MAX_TEXT_LENGTH)
    text = tidy(field_value(widget), MAX_TEXT_LENGTH)
    is_secret = as_integer(inherited(widget, "Ff")) & _PASSWORD_FLAG
    return "*" * len(text) if text and is_secret else text


def _full_name(widget: PdfObject) -> str:
    parts = []
    for _ in range(MAX_FIELD_DEPTH):
        if part := as_text(get(widget, "T"), MAX_NAME_LENGTH):
            parts.append(part)
        widget = get(widget, "Parent")
        if not exists(widget):
            break
    return ".".join(reversed(parts))


def _label(raw: RawAnnotation, field: FormField, index: TextIndex, widgets: list[Box]) -> str:
    is_box = field.kind in ("checkbox", "radio")
    printed = printed_label(raw.box, index, widgets, is_box=is_box) if raw.box else None
    tooltip = as_text(inherited(raw.source, "TU"))
    # A tooltip names a whole group of boxes, and a box's printed label the one choice.
    label = (printed or tooltip if is_box else tooltip or printed) or field.name.split(".")[-1]
    return " ".join(clean(label).split())[:MAX_LABEL_LENGTH].rstrip(" :")
