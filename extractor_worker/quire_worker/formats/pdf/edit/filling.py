"""Fills in a form, and draws each value so that every viewer shows it."""

from collections import defaultdict

import pymupdf

from quire_model.errors import Code, QuireError
from quire_model.forms import as_text, chosen_among, is_ticked, no_such_field
from quire_model.pdf_edits import EditedPdf, FillPdf
from quire_model.text import caseless
from quire_model.writing import FieldValue, shortened
from quire_worker.formats.pdf.annotations import list_annotations
from quire_worker.formats.pdf.appearances import remove_appearances
from quire_worker.formats.pdf.content_reader import read_content
from quire_worker.formats.pdf.edit.file import PdfFile, breaks_signature
from quire_worker.formats.pdf.edit.lettering import draw_value
from quire_worker.formats.pdf.forms import Widget, options_of, read_widgets
from quire_worker.formats.pdf.native.changes import remove, set_name, set_text, value_holder
from quire_worker.formats.pdf.native.objects import (
    as_integer,
    as_name,
    catalog,
    get,
    inherited,
    item_count,
    items,
)
from quire_worker.formats.pdf.native.objects import as_text as text_of
from quire_worker.formats.pdf.spans import TextIndex

MAX_LISTED = 50
_EDITABLE_MENU = 1 << 18


def fill(file: PdfFile, job: FillPdf) -> EditedPdf:
    document, replaced, warnings = file.document, list[str](), list[str]()
    fields = _fields(document)
    for given in job.fields:
        widgets = _named(given.name, fields)
        _refuse_locked(file, widgets[0])
        old = next((it.field.value for it in widgets if it.field.value not in ("", "Off")), "")
        replaced += [f"{given.name[:100]}: {shortened(old, 100)}"] * bool(old)
        if widgets[0].field.kind in ("checkbox", "radio"):
            _tick(given, widgets, fields[widgets[0].field.name])
        else:
            _write(document, given, widgets)
    form = get(catalog(document), "AcroForm")
    if item_count(get(form, "CO")):
        warnings.append(
            "The form computes some fields by scripts, which are not run. Fill those too."
        )
    if not file.signatures:
        remove(form, "XFA")  # Acrobat would show the values in that copy of the form.
    if job.flatten:
        document.bake(annots=False)
    description = f"Filled {len(job.fields)} field(s){', and flattened the form' * job.flatten}"
    return EditedPdf(
        data=file.to_bytes(),
        description=description,
        page_count=document.page_count,
        replaced=tuple(replaced[:MAX_LISTED]),
        warnings=tuple(warnings),
    )


def _fields(document: pymupdf.Document) -> dict[str, list[Widget]]:
    fields = defaultdict(list)
    for page in document:
        annotations, _ = list_annotations(page)
        if any(it.subtype == "Widget" for it in annotations):
            remove_appearances(annotations, content := read_content(page))
            for widget in read_widgets(annotations, TextIndex(content), document):
                fields[widget.field.name].append(widget)
    return fields


def _named(name: str, fields: dict[str, list[Widget]]) -> list[Widget]:
    """A field goes by its name, by the end of that, or by its label, where only one has it."""
    if name in fields:
        return fields[name]
    wanted, every = (
        caseless(name).rstrip(" :."),
        [it for widgets in fields.values() for it in widgets],
    )
    by_name = [
        it
        for it in every
        if f".{caseless(it.field.name)}".endswith((f".{wanted}", f".{wanted}[0]"))
    ]
    found = by_name or [it for it in every if caseless(it.field.label) == wanted]
    names = list(dict.fromkeys(it.field.name for it in found))
    if len(names) > 1:
        raise QuireError(
            Code.EDIT_AMBIGUOUS,
            f"{name[:80]!r} fits {len(names)} fields: {'; '.join(names[:6])}. Give one name.",
        )
    if not found:
        raise no_such_field(name, [*fields, *(it.field.label for it in every)])
    return found if found[0].field.kind in ("checkbox", "radio") else fields[names[0]]


def _refuse_locked(file: PdfFile, widget: Widget) -> None:
    field = widget.field
    if field.is_locked or field.kind == "signature":
        what = (
            "read-only" if field.is_locked else "for a digital signature, which Quire cannot make"
        )
        raise QuireError(
            Code.EDIT_REFUSED, f"The field {field.name[:100]!r} is {what}. Leave it out."
        )
    for lock in (get(it, "Lock") for it in file.signatures):
        is_listed = field.name in map(text_of, items(get(lock, "Fields")))
        if as_name(get(lock, "Action")) in ("All", "Include" if is_listed else "Exclude"):
            raise breaks_signature()


def _tick(given: FieldValue, named: list[Widget], group: list[Widget]) -> None:
    """Boxes of one name share a value, and only the one that stands for it is ticked."""
    states = {it.field.choices[0]: it.field.choices[0] for it in named}
    if len(states) > 1 and given.value not in (False, "", "Off"):
        labels = [it.field.label for it in named]
        by_label = {
            it.field.label: it.field.choices[0] for it in named if labels.count(it.field.label) == 1
        }
        choices = by_label | states
        state = choices[chosen_among(given, choices)]
    elif len(states) > 1 or not (as_text(given.value) in states or is_ticked(given)):
        state = "Off"
    else:
        state = next(iter(states))
    for raw, field in group:
        set_name(raw.source, "AS", state if state in field.choices else "Off")
        set_name(value_holder(raw.source), "V", state)


def _write(document: pymupdf.Document, given: FieldValue, widgets: list[Widget]) -> None:
    source, field = widgets[0].raw.source, widgets[0].field
    stored = shown = as_text(given.value)
    if field.kind == "choice" and shown:
        options = options_of(source)
        if shown in options or not as_integer(inherited(source, "Ff")) & _EDITABLE_MENU:
            stored = options[shown := chosen_among(given, options)]
    if field.max_length and len(stored) > field.max_length:
        raise QuireError(
            Code.INVALID_ARGUMENTS,
            f"{given.name[:100]!r} takes {field.max_length} characters at most, and the value has "
            f"{len(stored)}. Leave out spaces or dashes, or shorten it.",
        )
    for widget in widgets:
        set_text(holder := value_holder(widget.raw.source), "V", stored)
        remove(holder, "RV", "I")
        draw_value(document, widget, shown)
