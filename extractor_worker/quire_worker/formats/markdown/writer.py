"""The Markdown writer. Markdown that the caller wrote is passed on as it is."""

import re
from collections.abc import Iterator

from quire_model.writing import BodyItem, CodeEntry, Rows, WriteDocument
from quire_worker.compose.content import Content, plain_text
from quire_worker.compose.markup.body import (
    heading_level,
    info_rows,
    is_numbered,
    joined_lines,
    list_entries,
    text_of,
)
from quire_worker.compose.markup.dialect import as_commonmark, dialect
from quire_worker.compose.write import DocumentWriter

_INLINE_MARKUP = re.compile(r"[\\`*\[\]<~]|(?<!\w)_|_(?!\w)|&(?=#?\w+;)|(?<= )#(?=#*$)")
_BLOCK_OPENER = re.compile(
    r"^[ \t]*(?:(\d{1,9})(?=[.)](?: |$))|(?=[-+*](?: |$)|#{1,6}(?: |$)|>|```|~~~|[-=*_ ]{3,}$))",
    re.MULTILINE,
)


class Writer(DocumentWriter):
    def encode(self, job: WriteDocument, content: Content, has_own_title: bool) -> bytes:
        content.warnings.clear()  # They are about rendering, and Markdown is passed on unchanged.
        body, title = job.body, job.properties.title
        notes = {key: plain_text(content.notes[key][0]) for key in job.supplies.footnotes}
        parts = [f"# {_literal(title)}"] if title and not has_own_title else []
        for entry in joined_lines(body.entries):
            parts += [_closed(entry)] if isinstance(entry, str) else _object(entry)
        parts += [_table(rows) for rows in body.tables if any(rows)]
        parts += [f"[^{key}]: {_no_blocks(_literal(text))}" for key, text in notes.items()]
        return ("\n\n".join(part for part in parts if part.strip()) + "\n").encode()


def _closed(markdown: str) -> str:
    """Close a code fence that was left open, or it would swallow all that follows."""
    markdown = markdown.removeprefix("\ufeff").strip("\n")
    if "```" in markdown or "~~~" in markdown:
        last = dialect().parse(f"{markdown}\n\nend")[-1]
        if last.type == "fence":
            return f"{markdown}\n{last.markup}"
    return markdown


def _object(entry: BodyItem) -> Iterator[str]:
    if entry.text is not None:
        text = _emphasised(as_commonmark(text_of(entry.text).strip()), entry)
        if level := heading_level(entry):
            yield f"{'#' * level} {' '.join(text.splitlines())}"
        else:
            yield _quoted(text) if entry.quote is True else _no_blocks(text)
    if isinstance(entry.quote, str):
        yield _quoted(as_commonmark(entry.quote))
    if entry.badge:
        yield f"**{_literal(entry.badge)}**"
    if entry.code_block:
        yield _fenced(entry.code_block)
    yield "\n".join(_list_lines(entry))
    if any(entry.table):
        yield _table(entry.table)
    if any(entry.info_table):
        yield _table(((), *info_rows(entry)))
    if entry.image:
        yield f"![{entry.caption or ''}](<{entry.image}>)"
    if entry.divider:
        yield "---"


def _emphasised(text: str, entry: BodyItem) -> str:
    stars = "*" * (2 * entry.bold + entry.italics) if text else ""
    return f"<u>{stars}{text}{stars}</u>" if entry.underline else f"{stars}{text}{stars}"


def _literal(text: str) -> str:
    return _INLINE_MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def _no_blocks(text: str) -> str:
    """Keep `- 3%` from becoming a list, and keep the text's line breaks."""
    return re.sub(r"(?<=[^\n])\n(?=[^\n])", "  \n", _BLOCK_OPENER.sub(r"\1\\", text))


def _quoted(text: str) -> str:
    return "\n".join(f"> {line}" for line in _no_blocks(text).split("\n"))


def _fenced(code: CodeEntry) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code.content))])
    language = re.sub(r"[`\s]", "", code.language)
    return "\n".join((fence + language, code.content.removesuffix("\n"), fence))


def _list_lines(entry: BodyItem) -> Iterator[str]:
    number = 0
    for item in list_entries(entry):
        number = number + 1 if is_numbered(item) else 0
        marker = f"{number}. " if number else "- "
        box = f"[{'x' if item.checked else ' '}] " if item.type == "task" else ""
        text = _no_blocks(as_commonmark(item.text))
        yield marker + box + text.replace("\n", "\n" + " " * len(marker))


def _table(rows: Rows) -> str:
    width = max(map(len, rows))
    texts = [
        [as_commonmark(text_of(cell)) for cell in row] + [""] * (width - len(row)) for row in rows
    ]
    cells = [[text.replace("|", "\\|").replace("\n", "<br>") for text in row] for row in texts]
    cells.insert(1, ["---"] * width)
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)
