"""`read-doc` on a folder, a glob or nothing: which files there are. None of them is opened."""

import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from quire_limits.scopes import Scope, scope_of
from quire_limits.walk import LeftOut
from quire_model.errors import QuireError
from quire_model.formats import format_of
from quire_services.reading.paging import Paging, is_cursor_of
from quire_services.reading.request import short_digest
from quire_services.reading.sections import one_line
from quire_services.runtime import Services

WALK_SECONDS = 12.0
MAX_WHOLE_TREE = 60  # Files. A tree no larger is listed whole, which saves a call for each folder.
MAX_NAMED_TYPES = 4
_CURSOR_KIND = "l"

Item = Path | LeftOut | tuple[Path, Counter[str]]  # The last is a folder, with its files by type.


def is_listing_cursor(cursor: str | None) -> bool:
    return is_cursor_of(_CURSOR_KIND, cursor)


def folder_scope(services: Services, path: str | None) -> Scope | None:
    """Return None where the path is no folder or glob, so that it is read as a document."""
    try:
        scope = scope_of(services.policy, path)
    except QuireError:
        if not path:
            raise
        return None
    return None if path and scope.is_one_file else scope


def list_files(services: Services, scope: Scope, cursor: str | None, max_bytes: int) -> str:
    """This blocks."""
    deadline, found, is_whole = time.monotonic() + WALK_SECONDS, [], True
    for pair in scope.walk(services.policy):
        if not (is_whole := time.monotonic() < deadline):
            break
        if isinstance(pair[1], LeftOut) or not pair[1].name.startswith("."):
            found.append(pair)
    items = _items(found, folds=not scope.globs and len(found) > MAX_WHOLE_TREE)
    count = sum(isinstance(it, Path) for _, it in found)
    if_stale = "The files have changed, or the cursor is of another `filePath`. List them again."
    paging = Paging.resumed(_CURSOR_KIND, short_digest((scope, count)), cursor, if_stale)
    where = one_line(", ".join(map(str, scope.roots)), max_bytes // 6)
    head = [f"{count:,} file(s) {'match in' if scope.globs else 'in'} {where}."]
    if not is_whole:
        head.append("Incomplete: there are too many files to count. List a folder inside it.")
    if scope.globs and not count:
        head.append("To look in the folders below too, write **/ before the file's name.")
    lines = (_line(services, it) for it in items[paging.skip :])
    return paging.reply(head, lines, len(items), max_bytes)


def _items(found: list[tuple[Path, Path | LeftOut]], folds: bool) -> list[Item]:
    """Folders come first, so that a cut reply still shows where the other files are."""
    folders: dict[tuple[Path, str], Counter[str]] = {}
    items: list[Item] = []
    for root, it in found:
        below = (it if isinstance(it, Path) else it.path).parts[len(root.parts) :]
        if len(below) > 1:
            counts = folders.setdefault((root, below[0]), Counter())
            if isinstance(it, LeftOut):
                counts["left out"] += 1
            else:
                counts[row.title if (row := format_of(below[-1])) else "other"] += 1
        if len(below) <= 1 or not folds:
            items.append(it)
    return [*((root / name, counts) for (root, name), counts in folders.items()), *items]


def _line(services: Services, item: Item) -> str:
    name = services.policy.shortest_name
    if isinstance(item, Path):
        return " | ".join([name(item), *_facts(services, item)])
    if isinstance(item, LeftOut):
        return f"{name(item.path)} | not read: {item.reason}"
    folder, counts = item
    types = ", ".join(f"{count:,} {title}" for title, count in counts.most_common(MAX_NAMED_TYPES))
    others = ", …" * (len(counts) > MAX_NAMED_TYPES)
    return f"{name(folder)}/ | folder | {counts.total():,} file(s): {types}{others}"


def _facts(services: Services, path: Path) -> Iterator[str]:
    row = format_of(path)
    yield row.title if row else "a type that cannot be read"
    try:
        status = path.stat()
    except OSError as error:
        yield f"not read: {error.strerror}."
        return
    size = status.st_size
    yield f"{size / 2**20:.1f} MB" if size >= 2**20 else f"{-(-size // 1024)} KB"
    yield time.strftime("%Y-%m-%d", time.localtime(max(status.st_mtime, 0)))
    known = services.library.known.get(path)
    if row and size > services.settings.max_document_bytes:
        yield "not read: it is larger than QUIRE_MAX_DOCUMENT_BYTES."
    elif row and not size:
        yield "empty"
    elif known and (known.version.size, known.version.modified_ns) == (size, status.st_mtime_ns):
        yield from [f"{known.pages:,} page(s)"] * bool(known.pages)
        yield from [f'"{one_line(known.title or "", 100)}"'] * bool(known.title)
