"""Puts pages of several PDFs together, with the bookmarks, links and fields that go with them."""

from collections.abc import Sequence
from typing import Any

import pymupdf

from quire_model.pdf_edits import AssemblePdf, EditedPdf
from quire_worker.formats.pdf.edit.file import PdfFile
from quire_worker.formats.pdf.outline import read_outline

Origin = tuple[int, int]  # A source's index, and a page's index in it.


def assemble(files: Sequence[PdfFile], job: AssemblePdf) -> EditedPdf:
    result, origins, warnings = pymupdf.open(), list[Origin](), list[str]()
    for part in job.parts:
        source = files[part.source].document
        for first, last in _runs(part.pages):
            result.insert_pdf(
                source, from_page=first - 1, to_page=last - 1, links=False, final=False
            )
        for number in part.pages:
            page = result[len(origins)]
            page.set_rotation((page.rotation + part.turn) % 360)
            origins.append((part.source, number - 1))
    places = {origin: at for at, origin in reversed(list(enumerate(origins)))}
    if lost := sum(
        _copy_links(files, origin, result[at], places) for at, origin in enumerate(origins)
    ):
        warnings.append(f"{lost} link(s) led to pages that are left out, and are gone.")
    result.set_toc(_bookmarks(files, job.names, places))
    _keep_layers_off(files, result)
    warnings += (
        f"The files attached to {name[:100]} are left out."
        for name, file in zip(job.names, files, strict=True)
        if file.document.embfile_count()
    )
    protection: dict[str, Any] = {}
    if job.password and any(file.is_encrypted for file in files):
        protection = {
            "encryption": pymupdf.PDF_ENCRYPT_AES_256,
            "user_pw": job.password,
            "owner_pw": job.password,
        }
        warnings.append("The new file needs the same password.")
    return EditedPdf(
        data=result.tobytes(garbage=2, deflate=True, **protection),
        description=f"Put together {len(origins)} page(s) from {len(files)} file(s)",
        page_count=len(origins),
        warnings=tuple(warnings[:100]),
    )


def _runs(pages: Sequence[int]) -> list[tuple[int, int]]:
    runs: list[tuple[int, int]] = []
    for number in pages:
        runs.append((runs.pop()[0] if runs and runs[-1][1] == number - 1 else number, number))
    return runs


def _copy_links(
    files: Sequence[PdfFile], origin: Origin, page: pymupdf.Page, places: dict[Origin, int]
) -> int:
    """Return how many are lost."""
    source, lost = files[origin[0]].document[origin[1]], 0
    for link in source.get_links():
        link["from"] *= source.derotation_matrix
        if link["kind"] in (pymupdf.LINK_GOTO, pymupdf.LINK_NAMED):
            if (target := places.get((origin[0], link.get("page", -1)))) is None:
                lost += 1
                continue
            point = link.get("to", pymupdf.Point())
            if link["kind"] == pymupdf.LINK_NAMED and "to" in link:  # Given from the page's foot.
                point *= source.parent[link["page"]].transformation_matrix
            link = {"kind": pymupdf.LINK_GOTO, "from": link["from"], "page": target, "to": point}
        page.insert_link(link)
    return lost


def _bookmarks(
    files: Sequence[PdfFile], names: Sequence[str], places: dict[Origin, int]
) -> list[list[Any]]:
    """Where there are several files, each gets a bookmark, with its own below that."""
    marks: list[list[Any]] = []
    for index in sorted({source for source, _ in places}, key=lambda it: _start(it, places)):
        if top := int(len(files) > 1):
            marks.append([1, names[index], _start(index, places) + 1])
        above: list[int] = []  # The levels, in the source, of the kept bookmarks over this one.
        for mark in read_outline(files[index].document):
            above = [it for it in above if it < mark.level]
            if (target := places.get((index, mark.part - 1))) is not None:
                above.append(mark.level)
                marks.append([top + len(above), mark.title, target + 1])
    return marks


def _start(source: int, places: dict[Origin, int]) -> int:
    return min(at for (index, _), at in places.items() if index == source)


def _keep_layers_off(files: Sequence[PdfFile], result: pymupdf.Document) -> None:
    """Pages bring their layers, but not the list of those that are off."""
    off = {it["name"] for file in files for it in file.document.get_ocgs().values() if not it["on"]}
    objects = range(1, result.xref_length()) if off else ()
    layers = [it for it in objects if result.xref_get_key(it, "Type")[1] == "/OCG"]
    if layers:
        hidden = [it for it in layers if result.xref_get_key(it, "Name")[1] in off]
        every, unseen = (" ".join(f"{it} 0 R" for it in group) for group in (layers, hidden))
        listing = f"<</OCGs [{every}] /D <</Order [{every}] /OFF [{unseen}]>> >>"
        result.xref_set_key(result.pdf_catalog(), "OCProperties", listing)
