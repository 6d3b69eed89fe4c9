"""Filling in a Word form by the names of its controls, form fields and `{{placeholders}}`."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from quire_model.errors import Code, QuireError
from quire_model.forms import as_text, chosen_among, is_ticked, no_such_field
from quire_model.text import caseless
from quire_model.writing import FieldValue
from quire_worker.formats.docx.blocks import is_copy
from quire_worker.formats.docx.fields import (
    PLACEHOLDER,
    Field,
    choices_of,
    control_field,
    control_name,
)
from quire_worker.formats.docx.revisions import parent_of
from quire_worker.formats.docx.write.controls import box_signs, controls_in, set_text
from quire_worker.formats.docx.write.file import WordFile
from quire_worker.formats.docx.write.matches import Match
from quire_worker.formats.docx.write.removal import remove_blocks
from quire_worker.formats.docx.write.shown import paragraphs_in
from quire_worker.formats.docx.write.text import replace_matches
from quire_worker.formats.docx.write.tracking import Tracker
from quire_worker.formats.docx.xml import copies, drop, text_children, value_of, w
from quire_worker.ooxml.package import Xml
from quire_worker.ooxml.xml import W

Filler = Callable[[FieldValue], None]


def fill(file: WordFile, fields: Sequence[FieldValue], tracker: Tracker | None) -> int:
    """Return the number of places filled."""
    places: defaultdict[str, list[tuple[Xml, Filler]]] = defaultdict(list)
    for names, node, filler in _blanks(file, tracker):
        for name in set(map(caseless, filter(None, names))):
            places[name].append((node, filler))
    marked: dict[Xml, list[tuple[Match, str]]] = defaultdict(list)
    for paragraph in paragraphs_in(file.stories()):
        for found in PLACEHOLDER.finditer(file.shown.of(paragraph)):
            marked[paragraph].append((Match(paragraph, *found.span()), caseless(found[1])))
    known = {name for found in marked.values() for _, name in found} | places.keys()
    values = {caseless(it.name.strip("{} ")): it for it in fields}
    for name in values.keys() - known:
        raise no_such_field(values[name].name, sorted(known))
    count = 0
    # All were found first, so a value that looks like a placeholder stays as it is.
    for paragraph, found_here in marked.items():
        for match, name in (it for it in reversed(found_here) if it[1] in values):
            replace_matches(file.shown, [match], as_text(values[name].value), tracker)
            count += not is_copy(paragraph)
    for name, value in values.items():
        for node, filler in places[name]:
            count += not is_copy(node)
            filler(value)
    return count


def _blanks(
    file: WordFile, tracker: Tracker | None
) -> Iterator[tuple[list[str | None], Xml, Filler]]:
    for control in controls_in(file):
        if control_field(control, str):
            key = value_of(control, "sdtPr", "id")
            names = [control_name(control), value_of(control, "sdtPr", "tag"), key and f"#{key}"]
            yield names, control, partial(_fill_control, file, control, tracker)
    forms = (form for story in file.stories() for form in story.iter(W + "ffData"))
    for form in forms:
        yield [value_of(form, "name")], form, partial(_fill_form_field, file, form, tracker)


def _fill_control(file: WordFile, control: Xml, tracker: Tracker | None, given: FieldValue) -> None:
    if (
        control.find(f"{W}sdtContent//{W}sdt") is not None
        or control.find(f"{W}sdtContent//{W}tbl") is not None
    ):
        raise QuireError(
            Code.EDIT_REFUSED, f"{given.name[:80]!r} holds a table or other controls. Fill those."
        )
    text = as_text(given.value)
    if signs := box_signs(control):
        text = signs[is_ticked(given)]
    elif control.find(f"{W}sdtPr/{W}dropDownList") is not None:
        text = chosen_among(given, choices_of(control))
    set_text(file, control, text, tracker)


def _fill_form_field(file: WordFile, form: Xml, tracker: Tracker | None, given: FieldValue) -> None:
    paragraph = next(form.iterancestors(W + "p"))
    for box in form.iterfind(W + "checkBox"):
        drop(box, "checked")
        box.append(w("checked", val=int(is_ticked(given))))
    for menu in form.iterfind(W + "ddList"):
        options = [value_of(it) or "" for it in menu.iterfind(W + "listEntry")]
        drop(menu, "result")
        chosen = chosen_among(given, {it: it for it in options})
        menu.insert(0, w("result", val=options.index(chosen)))
    if form.find(W + "checkBox") is None and form.find(W + "ddList") is None:
        _set_result(file, paragraph, parent_of(form), as_text(given.value), tracker)
    file.shown.forget([paragraph])


def _set_result(
    file: WordFile, paragraph: Xml, begin: Xml, text: str, tracker: Tracker | None
) -> None:
    def is_inside(fields: Sequence[Field]) -> bool:
        return any(field.begin is begin for field in fields)

    pieces = [it for it in file.shown.all_pieces(paragraph) if is_inside(it.fields)]
    edges = [it.node.get(W + "fldCharType") for it in pieces]
    if edges[-1:] != ["end"]:
        raise QuireError(Code.EDIT_REFUSED, "The field runs over paragraphs. Use replace-text.")
    old = list(dict.fromkeys(it.run for it in pieces if it.kind == "text" and not it.is_deleted))
    model = (old or [pieces[0].run])[0]
    new = w("r", *copies(model.iterfind(W + "rPr")), *text_children(text))
    if "separate" not in edges:
        pieces[-1].run.addprevious(w("r", w("fldChar", fldCharType="separate")))
    pieces[-1].run.addprevious(new)
    if tracker:
        tracker.mark_runs(old, "del")
        tracker.mark_runs([new], "ins")
    else:
        remove_blocks(old)
