"""Where a new document goes, and writing it there without touching another."""

import itertools
import re
import unicodedata
from pathlib import Path, PureWindowsPath

import msgspec

from quire_limits.files import clear_abandoned, create_atomically, write_atomically
from quire_limits.path_rules import forbidden_form, lies_in
from quire_limits.paths import real_path
from quire_model.errors import QuireError
from quire_workspace.categories import MISC, canonical, classify, folder_for
from quire_workspace.folder import Folder, stored

MAX_SLUG_CHARACTERS = 80
MAX_SLUG_BYTES = 240  # File systems allow 255, and a number and an extension follow.

_GENERIC_TITLES = frozenset(
    ",untitled,untitled document,new document,document,doc,file,output,temp,tmp,new file,unnamed,"
    "no title".split(",")
)
# ".v2" and ".2027" are part of a name, not an extension to replace.
_EXTENSION = re.compile(r"\.(?:[a-z]{1,4}|markdown)", re.IGNORECASE)


class NewDocument(msgspec.Struct, frozen=True, kw_only=True):
    title: str
    extension: str
    output_path: str | None = None
    category: str | None = None
    tags: tuple[str, ...] = ()
    description: str | None = None
    enforce_docs_folder: bool = True
    prevent_duplicates: bool = True
    unique_title: bool = False
    classify_description: bool = False


class Placement(msgspec.Struct, frozen=True, kw_only=True):
    document: NewDocument
    path: Path
    category: str | None
    was_categorized: bool  # The category moved the file.
    docs_folder_enforced: bool


def is_generic_title(title: str) -> bool:
    return " ".join(title.lower().split()) in _GENERIC_TITLES


def refuse_generic_title(title: str) -> None:
    if is_generic_title(title):
        raise QuireError(
            "GENERIC_TITLE",
            f'The title "{title.strip()}" says nothing about the document. Give a specific one, '
            'such as "Q3 2027 Supplier Review".',
        )


def place(document: NewDocument, folder: Folder) -> Placement:
    category = _category_of(document)
    path = _requested_path(document, folder)
    docs = real_path(folder.root / "docs")
    home = real_path(docs / folder_for(category)) if category else None
    was_categorized = enforced = False
    if home:
        was_categorized = not lies_in(path, home)
        path = home / path.name if was_categorized else path
    elif document.enforce_docs_folder and lies_in(path, folder.root) and not lies_in(path, docs):
        path, enforced = docs / path.name, True
    return Placement(
        document=document,
        path=folder.policy.resolve_for_writing(path),
        category=category,
        was_categorized=was_categorized,
        docs_folder_enforced=enforced,
    )


def write_new(placement: Placement, content: bytes, folder: Folder) -> Path:
    """Write the document under its name, or the first free one after it, and return that."""
    wanted = folder.policy.resolve_for_writing(placement.path)
    with stored():
        wanted.parent.mkdir(parents=True, exist_ok=True)
        clear_abandoned(wanted.parent)
        if not placement.document.prevent_duplicates:
            write_atomically(wanted, content)
            return wanted
        numbered = (wanted.with_stem(f"{wanted.stem}_{number}") for number in itertools.count(1))
        names = itertools.chain([wanted], numbered)
        free = (path for path in names if not path.exists() and folder.policy.allows(path))
        return next(path for path in free if create_atomically(path, content))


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


def _requested_path(document: NewDocument, folder: Folder) -> Path:
    name = slug(document.title) + document.extension
    spelled = (document.output_path or "").strip().strip('"')
    if not spelled:
        return real_path(folder.root / "output") / name
    if spelled.endswith(("/", "\\")) or _is_folder(spelled, folder):
        return folder.policy.resolve_for_writing(f"{spelled}/{name}")
    path = folder.policy.resolve_for_writing(spelled)
    if path.suffix.lower() == document.extension:
        return path
    stem = path.stem if _EXTENSION.fullmatch(path.suffix) else path.name
    return path.with_name(stem + document.extension)


def _is_folder(spelled: str, folder: Folder) -> bool:
    try:
        return folder.policy.resolve(spelled).is_dir()
    except QuireError:
        return False
