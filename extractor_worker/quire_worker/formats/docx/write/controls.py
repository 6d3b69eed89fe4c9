"""Content controls follow their text: a box its tick, a prompt its look, a binding its data."""

from contextlib import suppress
from copy import deepcopy
from datetime import date

from lxml import etree

from quire_worker.formats.docx.fields import choices_of, control_name
from quire_worker.formats.docx.walker import live_runs
from quire_worker.formats.docx.write.file import WordFile
from quire_worker.formats.docx.write.removal import remove_blocks
from quire_worker.formats.docx.write.text import leave_insertion
from quire_worker.formats.docx.write.tracking import Tracker
from quire_worker.formats.docx.xml import detach, drop, is_inside, text_children, value_of, w
from quire_worker.ooxml.package import Xml
from quire_worker.ooxml.xml import W14, W

_STORES = {
    "{6C3C8BC8-F283-45AE-878A-BAB7291924A1}": "core-properties",
    "{6668398D-A668-4E3E-A5EB-62B293D839F1}": "extended-properties",
}
_TICKS = "☒☑✓✔✗xX"


def controls_in(file: WordFile) -> list[Xml]:
    return [control for story in file.stories() for control in story.iter(W + "sdt")]


def text_in(file: WordFile, control: Xml) -> str:
    if is_inside(control, W + "p") and control.find(f"{W}sdtContent/{W}p") is None:
        pieces = file.shown.pieces(next(control.iterancestors(W + "p")), [control])
        return "".join(piece.text for piece in pieces)
    return "\n".join(map(file.shown.of, control.iter(W + "p")))


def box_signs(control: Xml) -> tuple[str, str] | None:
    """Return what a check box shows when it is empty and when it is ticked."""
    if (box := control.find(f"{W}sdtPr/{W14}checkbox")) is None:
        return None

    def sign(name: str, usual: str) -> str:
        with suppress(ValueError, OverflowError, StopIteration):
            return chr(int(next(box.iter(W14 + name)).get(W14 + "val", ""), 16))
        return usual

    return sign("uncheckedState", "☐"), sign("checkedState", "☒")


def set_text(file: WordFile, control: Xml, text: str, tracker: Tracker | None) -> None:
    """Put a text in place of all that a control shows, in the look of its first run."""
    content = control.find(W + "sdtContent")
    if content is None:
        control.append(content := w("sdtContent"))
    paragraphs = (
        []
        if is_inside(control, W + "p") and content.find(W + "p") is None
        else list(content.iter(W + "p"))
    )
    holder = paragraphs[0] if paragraphs else content
    old = list(live_runs(holder))
    look = next((deepcopy(it) for run in old[:1] for it in run.iterfind(W + "rPr")), None)
    if look is not None:
        drop(look, "rPrChange")
    new = w("r", look, *text_children(text))
    old[-1].addnext(new) if old else holder.append(new)
    leave_insertion(new)
    if tracker:
        tracker.mark_runs(old, "del")
        tracker.mark_runs([new], "ins")
        tracker.mark_blocks(paragraphs[1:], "del")
    else:
        remove_blocks([*old, *paragraphs[1:]])
    file.shown.forget([*paragraphs, *control.iterancestors(W + "p")])


class Controls:
    """Made before an edit, to tell afterwards whose text has changed."""

    def __init__(self, file: WordFile) -> None:
        self._file = file
        self._before = {it: text_in(file, it) for it in controls_in(file) if _is_live(it)}

    def follow(self, tracker: Tracker | None) -> list[str]:
        """Return what the reply should say."""
        file, notes = self._file, dict[str, None]()
        now = {it: text_in(file, it) for it in controls_in(file) if it in self._before}
        changed = {it: text for it, text in now.items() if text != self._before[it]}
        for control, text in changed.items():
            value = _settle(file, control, text)
            if (binding := _binding(control)) is None:
                continue
            twins = [it for it in now if it is not control and _binding(it) == binding]
            is_agreed = all(changed.get(it, text) == text for it in twins)
            if value is None or not is_agreed or not _store(file, control, value):
                # Word would refill it from its data, which would undo the change.
                for link in control.findall(f"{W}sdtPr/{{*}}dataBinding"):
                    detach(link)
                continue
            followers = [it for it in twins if it not in changed]
            for twin in followers:
                set_text(file, twin, text, tracker)
                _settle(file, twin, text)
            more = f", and the {len(followers)} other place(s) that show it" * bool(followers)
            notes[f"The property behind {control_name(control)[:60]!r} was updated{more}."] = None
        return list(notes)


def _is_live(control: Xml) -> bool:
    names = ("dataBinding", "showingPlcHdr", "checkbox", "date")
    return any(control.find(f"{W}sdtPr/{{*}}{name}") is not None for name in names)


def _binding(control: Xml) -> tuple[str, str] | None:
    link = control.find(f"{W}sdtPr/{{*}}dataBinding")
    return (
        None
        if link is None
        else (link.get(W + "storeItemID", "").upper(), link.get(W + "xpath", ""))
    )


def _settle(file: WordFile, control: Xml, text: str) -> str | None:
    """Bring a control's state in line with its text. Return the value to store, if it is known."""
    settings = control.findall(W + "sdtPr")[0]
    if settings.find(W + "showingPlcHdr") is not None:
        drop(settings, "showingPlcHdr")
        for style in (it for run in live_runs(control) for it in run.findall(f"{W}rPr/{W}rStyle")):
            if file.styles.name_of(value_of(style)).replace(" ", "") == "placeholdertext":
                detach(style)
    if signs := box_signs(control):
        is_ticked = bool(text.strip()) and text.strip() in (signs[1], *_TICKS)
        box = settings.findall(W14 + "checkbox")[0]
        for state in box.findall(W14 + "checked"):
            detach(state)
        box.insert(0, etree.Element(W14 + "checked", {W14 + "val": str(int(is_ticked))}))
        return str(is_ticked).lower()
    for calendar in settings.iterfind(W + "date"):
        calendar.attrib.pop(W + "fullDate", "")
        with suppress(ValueError):
            calendar.set(W + "fullDate", f"{date.fromisoformat(text.strip())}T00:00:00Z")
        if value_of(calendar, "storeMappedDataAs") != "text":
            return calendar.get(W + "fullDate")
    is_rich = not any(
        settings.find(W + it) is not None for it in ("text", "dropDownList", "comboBox", "date")
    )
    return None if is_rich and "\n" in text else choices_of(control).get(text, text)


def _store(file: WordFile, control: Xml, value: str) -> bool:
    package, link = file.package, control.findall(f"{W}sdtPr/{{*}}dataBinding")[0]
    key = link.get(W + "storeItemID", "").upper()
    parts = [package.related("", _STORES[key])] if key in _STORES else []
    for item in package.links(file.main, "customXml"):
        about = package.related(item.target, "customXmlProps")
        if about and key in (str(it).upper() for it in package.xml(about).values()):
            parts.append(item.target)
    declared = link.get(W + "prefixMappings", "").replace('"', "'").split()
    prefixes = {it[6 : it.find("=")]: it[it.find("=") + 1 :].strip("'") for it in declared}
    for part in filter(None, parts):
        with suppress(etree.XPathError, TypeError):
            found = (
                file.tree(part).getroottree().xpath(link.get(W + "xpath", ""), namespaces=prefixes)
            )
            if (
                isinstance(found, list)
                and len(found) == 1
                and etree.iselement(found[0])
                and not len(found[0])
            ):
                found[0].text = value
                return True
    return False
