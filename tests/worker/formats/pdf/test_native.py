"""Only the `native` package may use what PyMuPDF does not promise to keep."""

import ast
from pathlib import Path

import pytest

import quire_worker

WORKER = Path(quire_worker.__file__).parent
INNER_MODULES = {"pymupdf.mupdf", "pymupdf.extra", "pymupdf.layout"}
INNER_ATTRIBUTES = {"this", "m_internal", "get_layout", "layout_information"}


def is_private(node):
    if isinstance(node, ast.Import | ast.ImportFrom):
        prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
        names = [prefix + alias.name for alias in node.names]
        return any(name.startswith((*INNER_MODULES, "pymupdf._")) for name in names)
    if isinstance(node, ast.ClassDef):
        return any(ast.unparse(base).startswith("pymupdf.") for base in node.bases)
    if not isinstance(node, ast.Attribute):
        return False
    name = ast.unparse(node)
    is_patched = isinstance(node.ctx, ast.Store) and name.startswith(("pymupdf.", "onnxruntime."))
    has_underscore = node.attr.startswith("_") and not node.attr.endswith("__")
    is_anothers = has_underscore and ast.unparse(node.value) not in ("self", "cls", "os")
    return name in INNER_MODULES or node.attr in INNER_ATTRIBUTES or is_patched or is_anothers


def private_lines(source):
    return [node.lineno for node in ast.walk(ast.parse(source)) if is_private(node)]


def test_private_calls_are_all_in_the_adapter():
    sources = {path: path.read_text(encoding="utf-8") for path in WORKER.rglob("*.py")}
    folder = WORKER / "formats" / "pdf"
    found = {
        path: lines
        for path, source in sources.items()
        if ("pymupdf" in source or folder in path.parents) and (lines := private_lines(source))
    }

    assert {path.parent for path in found} == {folder / "native"}, found


@pytest.mark.parametrize(
    "source",
    [
        "from pymupdf import mupdf",
        "import pymupdf.layout",
        "pymupdf.extra.page_count(document)",
        "page._pdf_page()",
        "textpage.this",
        "pymupdf.Page.get_text = patched",
        "class Mine(pymupdf.Document): ...",
    ],
)
def test_a_private_call_is_noticed(source):
    assert private_lines(source)
