"""The values of a page's form fields, each with the label that a reader would give it."""

from collections import Counter
from typing import Any, Literal, NamedTuple

from msgspec.structs import replace

from quire_model.elements import Block, FormField
from quire_model.geometry import Box
from quire_model.writing import shortened
from quire_worker.formats.pdf.annotations import MAX_NAME_LENGTH, MAX_TEXT_LENGTH, RawAnnotation
from quire_worker.formats.pdf.field_labels import printed_label
from quire_worker.formats.pdf.native.objects import (
    PdfObject,
    as_integer,
    as_name,
    as_text,
    entries,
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
from quire_worker.formats.pdf.spoken_labels import spoken_labels
from quire_worker.formats.pdf.text import clean, tidy

FieldKind = Literal["text", "checkbox", "radio", "choice", "signature"]

TICKED, UNTICKED = "☒", "☐"
MAX_LABEL_LENGTH = 200
MAX_FIELD_DEPTH = 32

_READ_ONLY_FLAG = 1
_PASSWORD_FLAG = 1 << 13
_RADIO_FLAG = 1 << 15
_PUSH_BUTTON_FLAG = 1 << 16


class Widget(NamedTuple):
    raw: RawAnnotation
    field: FormField


def read_widgets(annotations: list[RawAnnotation], index: TextIndex, document: Any) -> list[Widget]:
    """Return every field of a page, with what may be filled in."""
    widgets = [raw for raw in annotations if raw.subtype == "Widget"]
    boxes = [raw.box for raw in widgets if raw.box]
    found = []
    for raw in widgets:
        if kind := _kind(raw.source):
            is_box = kind in ("checkbox", "radio")
            field = FormField(
                name=_full_name(raw.source),
                kind=kind,
                value=(_state(raw.source) if is_box else _value(raw.source, kind)) or "",
                choices=(on_state(raw.source),) if is_box else tuple(options_of(raw.source)),
                max_length=min(max(as_integer(inherited(raw.source, "MaxLen")), 0), 2**31),
                is_locked=bool(as_integer(inherited(raw.source, "Ff")) & _READ_ONLY_FLAG),
            )
            field.label = _label(raw, field, index, boxes, spoken_labels(document))
            found.append(Widget(raw, field))
    return found


def field_blocks(widgets: list[Widget]) -> list[Block]:
    """Return a block for each filled field, and for each box whether it is ticked or not."""
    return [
        Block(
            text=f"{shown_value(field)} {field.label}".strip()
            if field.kind in ("checkbox", "radio")
            else f"{field.label}: {field.value}".removeprefix(": "),
            role="field",
            field=FormField(name=field.name, kind=field.kind, value=field.value),
            box=raw.box,
            layer="body" if raw.is_shown else "hidden",
            hidden_reason=None if raw.is_shown else "marked_hidden",
        )
        for raw, field in widgets
        if field.value and (field.value != "Off" or raw.is_shown)
    ]


def blanks_of(widgets: list[Widget]) -> list[FormField]:
    """Return the fields to list. Boxes of one name that stand for several values are a choice."""
    shown = [it.field for it in widgets if it.raw.is_shown]
    states = Counter(name for name, _ in {(it.name, it.choices) for it in shown})
    return [
        replace(it, kind="radio") if it.kind == "checkbox" and states[it.name] > 1 else it
        for it in shown
    ]


def on_state(box: PdfObject) -> str:
    names = (name for name, _ in entries(get(box, "AP/N")) if name != "Off")
    return clean(next(names, "Yes")[:MAX_NAME_LENGTH])


def options_of(menu: PdfObject) -> dict[str, str]:
    """Return what a menu shows, each with the value that it stores."""
    options = (list(map(as_text, one_or_many(it))) for it in items(inherited(menu, "Opt")))
    return {it[-1] or it[0]: it[0] for it in options if it and it[0]}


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
        shown = {stored: text for text, stored in options_of(widget).items()}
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


def _label(
    raw: RawAnnotation,
    field: FormField,
    index: TextIndex,
    widgets: list[Box],
    spoken: dict[str, str],
) -> str:
    is_box = field.kind in ("checkbox", "radio")
    printed = printed_label(raw.box, index, widgets, is_box=is_box) if raw.box else None
    tooltip = as_text(inherited(raw.source, "TU"))
    if said := spoken.get(field.name):
        printed = tooltip = said
    # A tooltip names a whole group of boxes, and a box's printed label the one choice.
    label = (printed or tooltip if is_box else tooltip or printed) or field.name.split(".")[-1]
    return shortened(" ".join(clean(label).split()), MAX_LABEL_LENGTH).rstrip(" :.")
