"""Each tool at a usual size and at ten times that, on generated files, over stdio.

    python -m benchmarks.tenfold [JOB...]

Time that grows much more than tenfold is a fault.
"""

import sys
import tempfile
import time
from email.message import EmailMessage
from pathlib import Path

import pymupdf

from benchmarks.retrieval import start_server
from benchmarks.search import watching_memory
from benchmarks.stdio_client import text_of
from tests.support import slides
from tests.support.office import docx, heading, p, run, tbl, xlsx

UNFINISHED = ("Incomplete:", "STILL_READING", "still being read")
SAMPLE_SECONDS = 0.1
BY = 'w:author="Clerk" w:date="2024-01-02T03:04:05Z"'


def clause(number, days=30):
    return f"The supplier shall deliver lot {number} within {days} days of the order, at its cost."


def contract(count, changed=False):
    paragraphs = (
        (heading(f"Part {n}") if n % 20 == 0 else "")
        + p(clause(n, 45 if changed and n % 10 == 0 else 30))
        for n in range(count)
    )
    return docx("".join(paragraphs))


def booklet(pages, fields=0):
    document = pymupdf.open()
    for number in range(pages):
        page = document.new_page()
        page.insert_text((72, 60), clause(number))
        for at in range(fields):
            widget = pymupdf.Widget()
            widget.field_type, widget.field_name = pymupdf.PDF_WIDGET_TYPE_TEXT, f"f{number}x{at}"
            widget.rect = pymupdf.Rect(72, 80 + 30 * at, 300, 100 + 30 * at)
            page.add_widget(widget)
    document.set_toc([[1, f"Lot {number}", number + 1] for number in range(pages)])
    return document.tobytes()


def ledger(rows):
    def fill(book, sheet):
        sheet.write_row(0, 0, ["Lot", "Units", "Price", "Total"])
        for row in range(1, rows + 1):
            units = row * 7 % 101
            sheet.write_row(row, 0, [f"Lot {row}", units, 2])
            sheet.write_formula(row, 3, f"=B{row + 1}*C{row + 1}", None, 2 * units)

    return xlsx(fill)


def read_slides(size):
    deck = slides.pptx(
        *(slides.title(f"Lot {n}") + slides.text_box(clause(n)) for n in range(size))
    )
    return {"a.pptx": deck}, "search-docs", {"path": "a.pptx", "query": "lot 7"}


def read_html(size):
    page = "".join(f"<h2>Part {n}</h2><p>{clause(n)}</p>" for n in range(size))
    return {"a.html": page.encode()}, "read-doc", {"filePath": "a.html"}


def read_rtf(size):
    text = "{\\rtf1 " + "".join(f"{clause(n)}\\par\n" for n in range(size)) + "}"
    return {"a.rtf": text.encode()}, "read-doc", {"filePath": "a.rtf"}


def search_attachments(size):
    message = EmailMessage()
    message["Subject"] = "Lots"
    message.set_content("Attached.")
    for number in range(size):
        data = contract(20 + number)
        message.add_attachment(data, "application", "octet-stream", filename=f"{number}.docx")
    return {"a.eml": bytes(message)}, "search-docs", {"path": "a.eml", "query": "lot 7"}


def list_folder(size):
    return {f"{n // 100}/{n}.txt": b"" for n in range(size)}, "read-doc", {"filePath": "."}


def search_per_file(size):
    files = {f"{n}.txt": clause(n).encode() for n in range(size)}
    return files, "search-docs", {"query": "supplier", "perFile": True}


def view_docx(size):
    return {"a.docx": contract(size)}, "view-page", {"anchor": f"a.docx#b{size}"}


def compare(size):
    files = {"a.docx": contract(size), "b.docx": contract(size, changed=True)}
    return files, "read-doc", {"filePath": "a.docx", "compareWith": "b.docx"}


def redline(size):
    edit = {"action": "compare", "otherPath": "b.docx", "outputPath": "c.docx"}
    return compare(size)[0], "edit-doc", {"filePath": "a.docx", **edit}


def accept_changes(size):
    changes = (
        p(run(clause(n)) + f'<w:ins w:id="{n}" {BY}>{run("!")}</w:ins>') for n in range(size)
    )
    edit = {"action": "accept", "all": True}
    return {"a.docx": docx("".join(changes))}, "edit-doc", {"filePath": "a.docx", **edit}


def fill_docx(size):
    form = docx(tbl(*([f"Lot {n}", "{{" + f"lot{n}" + "}}"] for n in range(size))))
    edit = {"action": "fill", "fields": [{"name": f"lot{n}", "value": n} for n in range(size)]}
    return {"a.docx": form}, "edit-doc", {"filePath": "a.docx", **edit}


def fill_pdf(size):
    names = (f"f{page}x{at}" for page in range(size // 20) for at in range(20))
    edit = {"action": "fill", "fields": [{"name": name, "value": "Skua"} for name in names]}
    return {"a.pdf": booklet(size // 20, 20)}, "edit-pdf", {"filePath": "a.pdf", **edit}


def assemble_pdf(size):
    edit = {"action": "assemble", "parts": [{"filePath": "a.pdf"}] * 2, "outputPath": "b.pdf"}
    return {"a.pdf": booklet(size // 2)}, "edit-pdf", edit


def highlight_pdf(size):
    quotes = [{"anchor": f"a.pdf#p{n + 1}", "quote": clause(n)} for n in range(size)]
    edit = {"action": "highlight", "quotes": quotes}
    return {"a.pdf": booklet(size)}, "edit-pdf", {"filePath": "a.pdf", **edit}


def insert_row(size):
    edit = {"action": "insert", "sheetName": "Q3", "range": "3"}
    return {"a.xlsx": ledger(size)}, "edit-excel", {"filePath": "a.xlsx", **edit}


def sort_rows(size):
    edit = {"action": "sort", "sheetName": "Q3", "range": "A:D", "by": [{"column": "B"}]}
    return {"a.xlsx": ledger(size)}, "edit-excel", {"filePath": "a.xlsx", **edit}


def query_workbook(size):
    query = {"sources": [{"name": "t", "anchor": "a.xlsx"}], "sql": "select sum(Total) from t"}
    return {"a.xlsx": ledger(size)}, "query-tables", query


USUAL_SIZES = {
    read_slides: 50,
    read_html: 2000,
    read_rtf: 2000,
    search_attachments: 20,
    list_folder: 5000,
    search_per_file: 50,
    view_docx: 500,
    compare: 1000,
    redline: 1000,
    accept_changes: 500,
    fill_docx: 100,
    fill_pdf: 100,
    assemble_pdf: 200,
    highlight_pdf: 10,
    insert_row: 5000,
    sort_rows: 5000,
    query_workbook: 5000,
}


def measure(files, tool, arguments):
    with tempfile.TemporaryDirectory() as root, tempfile.TemporaryDirectory() as cache:
        for name, data in files.items():
            Path(root, name).parent.mkdir(exist_ok=True)
            Path(root, name).write_bytes(data)
        with (
            start_server(Path(root), cache) as server,
            watching_memory(server, SAMPLE_SECONDS) as samples,
        ):
            began = time.perf_counter()
            while True:
                result = server.call(tool, 120, **arguments)
                if not any(mark in text_of(result) for mark in UNFINISHED):
                    break
            seconds = time.perf_counter() - began
    refusal = f" REFUSED: {' '.join(text_of(result).split())[:200]}" * bool(result.get("isError"))
    return f"{seconds:.1f} s, {max(samples) / 1e6:.0f} MB{refusal}"


def main(*names):
    for job, size in USUAL_SIZES.items():
        if job.__name__ in names or not names:
            figures = " | ".join(f"{n:,}: {measure(*job(n))}" for n in (size, 10 * size))
            print(f"| {job.__name__} | {figures} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
