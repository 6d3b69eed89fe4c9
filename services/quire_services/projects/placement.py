"""Where a new document goes, and writing it there without touching another."""

import itertools
import os
import re
import unicodedata
from collections.abc import Callable
from pathlib import Path, PureWindowsPath
from typing import Any, Self

import msgspec

from quire_limits.files import clear_abandoned, create_atomically
from quire_limits.path_rules import forbidden_form, lies_in
from quire_limits.paths import real_path
from quire_model.errors import Code, QuireError, invalid_arguments
from quire_model.requests import CreateOptions
from quire_services.projects.categories import MISC, canonical, classify, folder_for
from quire_services.projects.folder import Folder, stored

MAX_SLUG_CHARACTERS = 80
MAX_SLUG_BYTES = 240  # File systems allow 255, and a number and an extension follow.

_GENERIC_TITLES = frozenset(
    ",untitled,untitled document,new document,document,doc,file,output,temp,tmp,new file,unnamed,"
    "no title".split(",")
)
# ".v2" and ".2027" are part of a name, not an extension to replace.
_EXTENSION = re.compile(r"\.(?:[a-z]{1,4}|markdown)", re.IGNORECASE)

Overwrite = Callable[[Path, bytes], None]


class NewDocument(CreateOptions, kw_only=True):
    title: str
    extension: str
    unique_title: bool = False
    classify_description: bool = False

    @classmethod
    def of(cls, options: CreateOptions, **own: Any) -> Self:
        shared = {name: getattr(options, name) for name in CreateOptions.__struct_fields__}
        return cls(**shared, **own)


class Placement(msgspec.Struct, frozen=True, kw_only=True):
    document: NewDocument
    path: Path
    category: str | None
    was_categorized: bool  # The category moved the file.
    docs_folder_enforced: bool
    may_overwrite: bool  # Only what the caller asked to overwrite, by exactly this path.


def is_generic_title(title: str) -> bool:
    return " ".join(title.lower().split()) in _GENERIC_TITLES


def refuse_generic_title(title: str) -> None:
    if is_generic_title(title):
        raise QuireError(
            Code.GENERIC_TITLE,
            f'The title "{title.strip()}" says nothing about the document. Give a specific one, '
            'such as "Q3 2027 Supplier Review".',
        )


def place(document: NewDocument, folder: Folder) -> Placement:
    category = _category_of(document)
    spelled, name = _unquoted(document.output_path or ""), slug(document.title) + document.extension
    path, named = _requested_path(spelled, name, folder)
    names_folder = bool(spelled) and (named is None or "/" in spelled or os.sep in spelled)
    enforces = document.enforce_docs_folder
    enforces = not names_folder if enforces is None else enforces
    may_move = enforces or not names_folder or bool(canonical(document.category or ""))
    docs = real_path(folder.root / "docs")
    home = real_path(docs / folder_for(category)) if category and may_move else None
    was_categorized = enforced = False
    if home:
        was_categorized = not lies_in(path, home)
        path = home / path.name if was_categorized else path
    elif enforces and lies_in(path, folder.root) and not lies_in(path, docs):
        path, enforced = docs / path.name, True
    path = folder.policy.resolve_for_writing(path)
    return Placement(
        document=document,
        path=path,
        category=category,
        was_categorized=was_categorized,
        docs_folder_enforced=enforced,
        may_overwrite=not document.prevent_duplicates and path == named,
    )


def place_copy(original: Path, output_path: str, folder: Folder) -> tuple[Path, bool]:
    """Return where an edited copy goes, and whether the caller named exactly that file."""
    path, named = _requested_path(_unquoted(output_path), original.name, folder)
    if named and path != named and _EXTENSION.fullmatch(named.suffix):
        raise invalid_arguments(
            f"An edit keeps the file's format. End outputPath with {original.suffix}"
        )
    return folder.policy.resolve_for_writing(path), path == named


def write_new(
    placement: Placement, content: bytes, folder: Folder, overwrite: Overwrite
) -> tuple[Path, bool]:
    """Write the document under its name, or the first free one after it.

    Return that name, and whether a file was overwritten.
    """
    wanted = folder.policy.resolve_for_writing(placement.path)
    with stored():
        wanted.parent.mkdir(parents=True, exist_ok=True)
        clear_abandoned(wanted.parent)
        if placement.may_overwrite and wanted.exists():
            overwrite(wanted, content)
            return wanted, True
        numbered = (wanted.with_stem(f"{wanted.stem}_{number}") for number in itertools.count(1))
        names = itertools.chain([wanted], numbered)
        free = (path for path in names if not path.exists() and folder.policy.allows(path))
        return next(path for path in free if create_atomically(path, content)), False


def slug(title: str) -> str:
    """Return a file name for `title` that keeps the letters of any script."""
    lowered = unicodedata.normalize("NFC", title.lower())
    words = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in lowered).split()
    name = "-".join(words)[:MAX_SLUG_CHARACTERS].encode()[:MAX_SLUG_BYTES].decode(errors="ignore")
    name = name.rstrip("-") or "document"
    return f"{name}-document" if forbidden_form(PureWindowsPath(name), allow_unc=False) else name


def _category_of(document: NewDocument) -> str | None:
    description = (document.description or "") if document.classify_description else ""
    category = canonical(document.category or "") or classify(description, document.title).category
    return None if category == MISC else category


def _unquoted(spelled: str) -> str:
    return spelled.strip().strip('"')


def _requested_path(spelled: str, name: str, folder: Folder) -> tuple[Path, Path | None]:
    """Return the path with the extension of `name`, and the file that `spelled` names, if any."""
    if not spelled:
        return real_path(folder.root / "output") / name, None
    if spelled.endswith(("/", "\\")) or _is_folder(spelled, folder):
        return folder.policy.resolve_for_writing(f"{spelled}/{name}"), None
    path, extension = folder.policy.resolve_for_writing(spelled), Path(name).suffix
    if path.suffix.lower() == extension.lower():
        return path, path
    stem = path.stem if _EXTENSION.fullmatch(path.suffix) else path.name
    return path.with_name(stem + extension), path


def _is_folder(spelled: str, folder: Folder) -> bool:
    try:
        return folder.policy.resolve(spelled).is_dir()
    except QuireError:
        return False
