"""edit-doc's arguments for one change, checked and made into an `Edit`."""

import re
from typing import Literal

from quire_front.arguments import given_names, refuse_unused
from quire_front.tool import Arguments
from quire_front.tools.shared.bodies import Paragraphs, Tables, body_of
from quire_model.errors import invalid_arguments
from quire_model.forms import as_text
from quire_model.requests import DocumentEditOptions
from quire_model.writing import Action, Body, BodyItem, Edit, FieldValue, Scalar

_BLOCKS = re.compile(r"(?:(.*)#)?b(\d{1,9})(?:-b?(\d{1,9}))?", re.IGNORECASE)
_BODY = ("content", "text", "paragraphs", "tables")
_TARGET = ("anchor", "section")
_SETTLING = ("ids", "all", "find", *_TARGET)
_USED: dict[Action, tuple[str, ...]] = {
    "append": _BODY,
    "replace": ("title", *_BODY),
    "style": (),
    "preview": _BODY,
    "replace-text": ("find", "text", "content", "count", "all", "row", *_TARGET),
    "insert": (*_BODY, *_TARGET, "find", "position", "row", "cells"),
    "replace-section": (*_BODY, *_TARGET),
    "delete": (*_TARGET, "row"),
    "set-cell": (*_TARGET, "row", "column", "text", "content"),
    "comment": ("text", "content", *_TARGET, "find", "count", "all", "replyTo", "resolve"),
    "accept": _SETTLING,
    "reject": _SETTLING,
    "fill": ("fields",),
    "compare": ("otherPath",),
}
# MCP Document Processor's four actions each accept all of its arguments.
_OLDER_ACTIONS = ("append", "replace", "style", "preview")
_OLDER_ARGUMENTS = {"title", "content", "paragraphs", "tables"}

OF_ONE_CHANGE = frozenset(name for used in _USED.values() for name in used)


class Change(DocumentEditOptions, Arguments, kw_only=True):
    action: Action | Literal["undo"] | None = None
    title: str | None = None
    content: str | None = None
    paragraphs: Paragraphs = None
    tables: Tables = []  # noqa: RUF012 (msgspec copies the default)
    add_separator: bool = True
    anchor: str | None = None
    section: str | None = None
    position: Literal["before", "after", "start"] = "after"
    find: str | None = None
    text: str | None = None
    count: int | None = None
    all: bool = False
    row: int | None = None
    column: int | None = None
    cells: list[Scalar] = []  # noqa: RUF012
    ids: list[str] = []  # noqa: RUF012
    reply_to: str | None = None
    resolve: bool | None = None
    fields: list[FieldValue] = []  # noqa: RUF012
    other_path: str | None = None


def edit_of(change: Change, warnings: list[str]) -> Edit:
    section, find = change.section or None, change.find or None
    blocks = _blocks(change.anchor) if change.anchor else None
    action = _action(change, is_aimed=bool(blocks or section))
    text = change.content if change.text is None else change.text
    is_aimed = bool(blocks or section or find)
    _check(change, action, text, is_aimed or bool(change.cells or change.row or change.reply_to))
    _check_review(change, action, text, is_aimed)
    _refuse_unused(change, action)
    if change.title and action not in ("replace", "preview"):
        warnings.append("`title` had no effect: only a replace of the whole body writes one.")
    body = Body(entries=(BodyItem(text=text),)) if action == "set-cell" else Body()
    if action in ("append", "replace", "insert", "replace-section", "preview") and not change.cells:
        body = body_of(change.content or change.text, change.paragraphs, change.tables)
    elif action == "style" and (text or change.paragraphs or change.tables):
        warnings.append(f"{action} writes no paragraphs or tables, so those given had no effect.")
    return Edit(
        action=action,
        body=body,
        title=change.title,
        blocks=blocks,
        section=section,
        position=change.position,
        find=find,
        text=text if action in ("replace-text", "comment") else None,
        count=change.count or (None if change.all else 1),
        row=change.row,
        column=change.column,
        add_separator=change.add_separator,
        cells=tuple("" if it is None else as_text(it) for it in change.cells),
        ids=tuple(change.ids),
        author=change.author,
        reply_to=change.reply_to,
        resolve=change.resolve,
        fields=tuple(change.fields),
    )


def _action(change: Change, is_aimed: bool) -> Action:
    """A `replace` or `append` that names a target never means the whole body."""
    if change.action is None:
        raise invalid_arguments("Give an `action`, or a list of `edits` that each have one")
    if change.action == "undo":
        raise invalid_arguments("undo is a call of its own, not one of `edits`")
    if change.action == "replace" and change.find:
        return "replace-text"
    if change.action == "replace" and (change.row or change.column):
        return "set-cell"
    if change.action == "replace" and is_aimed:
        return "replace-section"
    return (
        "insert"
        if change.action == "append" and (is_aimed or change.find or change.cells)
        else change.action
    )


def _check(change: Change, action: Action, text: str | None, is_aimed: bool) -> None:
    if change.anchor and change.section:
        raise invalid_arguments("Give `anchor` or `section`, not both")
    if change.content and change.text and change.content != change.text:
        raise invalid_arguments("Give `content` or `text`, not both")
    if action == "replace" and change.text:
        raise invalid_arguments(
            "replace without a target overwrites the whole body. For that, give `content`; to "
            "change some words, give `find` with `text`"
        )
    if action in ("insert", "replace-section", "delete", "comment") and not is_aimed:
        raise invalid_arguments(f"{action} needs an `anchor`, a `section` or `find`")
    if action == "replace-text" and (not change.find or text is None):
        raise invalid_arguments('replace-text needs `find` and `text` (which may be "")')
    if action in ("delete", "replace-section") and change.find:
        raise invalid_arguments(
            f"{action} works on whole blocks, by `anchor` or `section`. For some words of a "
            "paragraph, use replace-text"
        )
    if action == "comment" and not (text or "").strip() and change.resolve is None:
        raise invalid_arguments("comment needs `text`")
    if action == "set-cell" and (text is None or change.row is None or change.column is None):
        raise invalid_arguments("set-cell needs `row` and `column`, from 1, and `text`")
    if action == "style" and is_aimed:
        raise invalid_arguments("style applies to the whole document: give it no target")


def _check_review(change: Change, action: Action, text: str | None, is_aimed: bool) -> None:
    if action in ("accept", "reject") and not (
        change.ids or change.author or change.all or is_aimed
    ):
        raise invalid_arguments(f"{action} needs `ids`, `author`, a target, or all: true")
    if change.resolve is not None and change.reply_to is None:
        raise invalid_arguments("`resolve` needs `replyTo`, the ID of a comment in that thread")
    if change.reply_to is not None and is_aimed:
        raise invalid_arguments("A reply stands where its comment does: give it no target")
    if change.row is not None and change.row < 1:
        raise invalid_arguments("`row` counts from 1")
    if action == "insert" and change.row and not change.cells:
        raise invalid_arguments("insert with `row` needs `cells`, the texts of the new row")
    if change.cells and (text or change.paragraphs or change.tables or change.find):
        raise invalid_arguments("`cells` is a whole row: give a table's `anchor` and no other text")
    if action == "fill" and not change.fields:
        raise invalid_arguments("fill needs `fields`, each with a `name` and a `value`")
    if action == "compare" and not (change.other_path and change.output_path):
        raise invalid_arguments(
            "compare needs `otherPath` and `outputPath`, and is a call of its own"
        )


def _refuse_unused(change: Change, action: Action) -> None:
    given = given_names(change) & OF_ONE_CHANGE
    if action in _OLDER_ACTIONS:
        given -= _OLDER_ARGUMENTS
    refuse_unused(given, _USED[action], action)
    if not change.find and given & {"count", "all"} and action not in ("accept", "reject"):
        raise invalid_arguments(
            "`count` and `all` count the matches of `find`. Give `find`, or drop them"
        )


def anchor_path(change: Change) -> str | None:
    found = _match(change.anchor or "")
    return found[1] if found else None


def _match(anchor: str) -> re.Match[str] | None:
    return _BLOCKS.fullmatch(anchor.strip().strip("[]"))


def _blocks(anchor: str) -> tuple[int, int]:
    found = _match(anchor)
    if not found:
        raise invalid_arguments(
            f"{anchor[:80]!r} is no block. Give b12 or b12-b15, as read-doc shows them"
        )
    return int(found[2]), int(found[3] or found[2])
