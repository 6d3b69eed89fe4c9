"""The formats beside PDF and OOXML's two, against LibreOffice's export and the receipts' labels.

python -m benchmarks.formats CORPUS [words] [receipts] [speed]
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
import unicodedata
from collections import Counter
from pathlib import Path

import pymupdf

from benchmarks.stdio_client import Server, text_of
from tests.support.slides import pptx, text_box, title

SLIDES = 'pdf:impress_pdf_Export:{"ExportHiddenSlides":{"type":"boolean","value":"true"}}'
TEXT = "pdf"
SHEETS = "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,false,true,false,false,false,-1"
EXPORTS = {
    SLIDES: (".pptx", ".ppt", ".odp"),
    TEXT: (".doc", ".rtf", ".odt", ".html"),
    SHEETS: (".ods", ".xlsb"),
}


def server(root, **settings):
    environment = {"QUIRE_CACHE_MODE": "ephemeral", **settings}
    return Server([sys.executable, "-m", "quire_front", "serve", "--allow-root", root], environment)


def read(client, path):
    while True:
        reply = text_of(client.call("read-doc", filePath=str(path), mode="indepth", maxBytes=10**7))
        if not re.search("(?m)^Incomplete:", reply):
            return reply


def words_of(text):
    return Counter(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).lower()))


def without_repeats(pages):
    """Count once the lines that stand on most pages, as a read gives running lines once."""
    counts = Counter(line for page in pages for line in set(page.splitlines()))
    running = {line for line, count in counts.items() if count > max(len(pages) / 2, 2)}
    return [
        *running,
        *(line for page in pages for line in page.splitlines() if line not in running),
    ]


def words(corpus, scratch):
    files = [path for name in ("formats", "decks") for path in sorted((corpus / name).iterdir())]
    found, total, shares = 0, 0, []
    with server(corpus, QUIRE_OCR_POLICY="off") as client:
        for export, extensions in EXPORTS.items():
            for path in (it for it in files if it.suffix in extensions):
                folder = scratch / path.name
                command = ["soffice", f"-env:UserInstallation={scratch.as_uri()}/profile"]
                command += ["--headless", "--convert-to", export, "--outdir", folder, path]
                subprocess.run(command, check=True, capture_output=True)
                reply, slides = read(client, path), ""
                if export == SHEETS:
                    pages = [it.read_text(errors="replace") for it in folder.iterdir()]
                else:
                    pages = [page.get_text() for page in pymupdf.open(next(folder.iterdir()))]
                if export == SLIDES:
                    ours = len(re.findall(r"(?m)^\[p\d+\]", reply))
                    slides = f", {ours} slides of {len(pages)}"
                wanted = words_of(" ".join(pages if export == SHEETS else without_repeats(pages)))
                missing = wanted - words_of(re.sub(r"</?(?:u|sup|ins|mark)>|\*", "", reply))
                found, total = found + wanted.total() - missing.total(), total + wanted.total()
                share = 1 - missing.total() / wanted.total()
                shares.append(share)
                print(f"{path.name}: {share:.3f}{slides}", missing.most_common(6) * (share < 0.97))
    print(f"All words: {found / total:.3f}; mean of the files: {sum(shares) / len(shares):.3f}")


def receipts(corpus, scratch):
    read_fields = Counter()
    photos = sorted((corpus / "receipts").glob("*.jpg"))
    with server(corpus) as client:
        for path in photos:
            reply = re.sub(r"[\s*]", "", read(client, path)).lower()
            labels = json.loads(path.with_suffix(".json").read_text())
            for name in ("date", "total"):
                is_read = re.sub(r"\s|^(RM|\$)", "", labels[name]).lower() in reply
                read_fields[name] += is_read
                if not is_read:
                    print(path.name, "lacks", labels[name])
    print(f"Of {len(photos)} receipts: {dict(read_fields)}")


def speed(corpus, scratch):
    body = "".join(
        text_box(f"Point {n} of the review, in some words", top=n * 40) for n in range(9)
    )
    (scratch / "warm.pptx").write_bytes(pptx(title("Warm")))
    (scratch / "deck.pptx").write_bytes(pptx(*(title(f"Slide {n}") + body for n in range(50))))
    for number in range(10_000):
        folder = scratch / "many" / f"folder{number % 20}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"file{number}.pdf").write_bytes(b"x")
    with server(scratch, QUIRE_OCR_POLICY="off") as client:
        print(f"Start-up: {client.startup_seconds:.2f} s")
        calls = {
            "A first deck of 1 slide": {"filePath": "warm.pptx", "mode": "indepth"},
            "50 slides": {"filePath": "deck.pptx", "mode": "indepth", "maxBytes": 10**6},
            "10,000 files": {"filePath": "many"},
            "10,000 files by a glob": {"filePath": "many/**/*.pdf"},
        }
        for label, arguments in calls.items():
            began = time.perf_counter()
            assert not client.call("read-doc", **arguments).get("isError")
            print(f"{label}: {time.perf_counter() - began:.2f} s")


if __name__ == "__main__":
    for step in sys.argv[2:] or ("words", "receipts", "speed"):
        folder = Path(tempfile.mkdtemp())
        {"words": words, "receipts": receipts, "speed": speed}[step](
            Path(sys.argv[1]).resolve(), folder
        )
        shutil.rmtree(folder)
