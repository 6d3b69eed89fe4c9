"""A contract's review and a form's filling, on real files, checked by programs that are not ours.

python -m benchmarks.review CORPUS [tracked] [redline] [edits] [replacements] [forms]
"""

import io
import json
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
import zipfile
from collections import Counter
from pathlib import Path

import psutil
from lxml import etree

from benchmarks.stdio_client import Server, text_of

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
XML_SPACE = """<schema xmlns="http://www.w3.org/2001/XMLSchema"
targetNamespace="http://www.w3.org/XML/1998/namespace"><attribute name="space"/></schema>"""
CHART = "```chart\ntype: line\n| Year | Fees |\n|-|-|\n| 2024 | 3 |\n| 2025 | 5 |\n```"


class Desk:
    def __init__(self, server, corpus, folder):
        self.server, self.corpus, self.folder = server, corpus, folder
        self.schema = None

    def copy(self, name):
        return shutil.copyfile(self.corpus / name, self.folder / Path(name).name)

    def call(self, tool, path, **arguments):
        while True:
            result = self.server.call(tool, 300, filePath=str(path), **arguments)
            if result.get("isError"):
                raise RuntimeError(text_of(result))
            if not re.search("(?m)^Incomplete:", text_of(result)):
                return text_of(result)

    def faults(self, path):
        """Count a file's errors under the schema, apart from the namespaces that it may ignore."""
        if self.schema is None:
            (self.folder / "xml.xsd").write_text(XML_SPACE)
            tree = etree.parse(self.corpus / "ooxml-schemas/wml.xsd")
            for link in tree.iterfind(
                "{*}import[@namespace='http://www.w3.org/XML/1998/namespace']"
            ):
                link.set("schemaLocation", (self.folder / "xml.xsd").as_uri())
                tree.getroot().insert(0, link)
            self.schema = etree.XMLSchema(tree)
        found = Counter()
        with zipfile.ZipFile(path) as package:
            for name in (it for it in package.namelist() if re.fullmatch(r"word/\w+\.xml", it)):
                root = etree.fromstring(package.read(name))
                if root.tag.startswith(W):
                    later = [
                        f"{{{it}}}*"
                        for it in set(
                            re.findall(
                                r'xmlns:\w+="([^"]*(?:microsoft|compatibility)[^"]*)"',
                                package.read(name).decode(),
                            )
                        )
                    ]
                    etree.strip_elements(root, *later)
                    etree.strip_attributes(root, *later)
                    self.schema.validate(root)
                    found.update(
                        re.sub(r"'[^'{]*'", "", it.message) for it in self.schema.error_log
                    )
        return found

    def opens(self, paths):
        command = ["soffice", f"-env:UserInstallation={self.folder.as_uri()}/profile", "--headless"]
        out = self.folder / "opened"
        subprocess.run(
            [*command, "--convert-to", "txt", "--outdir", out, *paths], capture_output=True
        )
        return sum((out / f"{path.stem}.txt").exists() for path in paths)


def paragraphs_of(path):
    with zipfile.ZipFile(path) as package:
        root = etree.parse(io.BytesIO(package.read("word/document.xml")))
    return [
        text
        for p in root.iter(W + "p")
        if (text := "".join(it.text or "" for it in p.iter(W + "t")))
    ]


def tracked(desk):
    for reference in sorted(desk.corpus.glob("business-docx/tracked-*.*ed.docx")):
        stem, verb, _ = reference.name.split(".")
        path = desk.copy(f"business-docx/{stem}.docx")
        before = desk.faults(path)
        desk.call("edit-doc", path, action=verb.removesuffix("ed"), all=True)
        is_same = paragraphs_of(path) == paragraphs_of(reference)
        print(f"{reference.name}: same text {is_same}", set(desk.faults(path)) - set(before) or "")


def redline(desk):
    old, new = (
        desk.copy(f"business-docx/ilpa-lpa-{it}.docx") for it in ("deal-by-deal", "whole-of-fund")
    )
    peak, done, output = [0], threading.Event(), desk.folder / "redline.docx"

    def watch():
        while not done.wait(0.05):
            for worker in psutil.Process(desk.server.process.pid).children(recursive=True):
                try:
                    peak[0] = max(peak[0], worker.memory_info().rss)
                except psutil.Error:
                    continue

    threading.Thread(target=watch, daemon=True).start()
    began = time.perf_counter()
    reply = json.loads(
        desk.call("edit-doc", old, action="compare", otherPath=str(new), outputPath=str(output))
    )
    print(
        f"{time.perf_counter() - began:.1f} s, {peak[0] / 2**20:.0f} MB:",
        reply["message"],
        reply.get("warnings"),
    )
    done.set()
    print(
        "New errors:",
        set(desk.faults(output)) - set(desk.faults(old)) - set(desk.faults(new)),
        "opens:",
        desk.opens([output]),
    )
    for action, expected in (("reject", old), ("accept", new)):
        settled = desk.folder / f"{action}.docx"
        desk.call("edit-doc", output, action=action, all=True, outputPath=str(settled))
        print(f"{action}: same text {paragraphs_of(settled) == paragraphs_of(expected)}")


def edits(desk):
    """Make each kind of edit in each document, tracked, then settle, compare and undo them."""
    results = []
    for original in sorted(desk.corpus.glob("business-docx/*.docx")):
        if "326p" in original.name or "ed.docx" in original.name:
            continue
        path = desk.copy(f"business-docx/{original.name}")
        known, made = set(desk.faults(path)), 0
        text = desk.call("read-doc", path, mode="indepth")
        fields = re.findall(
            r"(?m)^\[b\d+\] (.+?) \((text|checkbox)", desk.call("read-doc", path, only="fields")
        )
        values = {
            name: kind == "checkbox" or "Filled in"
            for name, kind in fields[:8]
            if name != "unnamed"
        }
        block, table = (re.search(it, text) for it in (r"\[(b\d+)\] \w", r"\[(b\d+)\]\n\|"))
        steps = [{"action": "append", "content": CHART}]
        steps += [
            {"action": "fill", "fields": [{"name": n, "value": v} for n, v in values.items()]}
        ] * bool(values)
        steps += [{"action": "comment", "anchor": block[1], "text": "Why?"}] if block else []
        steps += [{"action": "comment", "replyTo": "1", "text": "So.", "resolve": True}] * bool(
            block
        )
        steps += [{"action": "delete", "anchor": table[1], "row": 1}] if table else []
        steps += [{"action": "accept", "all": True}]
        for step in steps:
            try:
                desk.call("edit-doc", path, trackChanges=True, **step)
                made += 1
            except RuntimeError as error:
                print(f"  {original.name}, {step['action']}: {str(error)[:200]}")
            if errors := set(desk.faults(path)) - known:
                print(f"  {original.name}, {step['action']}: {errors}")
        results.append(shutil.copyfile(path, desk.folder / f"edited-{path.name}"))
        for _ in range(made):
            desk.call("edit-doc", path, action="undo")
        marked = desk.folder / f"redline-{path.name}"
        desk.call(
            "edit-doc", path, action="compare", otherPath=str(results[-1]), outputPath=str(marked)
        )
        results.append(marked)
        errors = set(desk.faults(marked)) - known
        print(
            f"{original.name}: {made} edits, undone {path.read_bytes() == original.read_bytes()}",
            errors or "",
        )
    print(f"LibreOffice opens {desk.opens(results)} of {len(results)}")


def replacements(desk):
    path = desk.copy("business-docx/fedramp-security-plan-326p.docx")
    texts = paragraphs_of(path)
    whole = "\n".join(texts)
    phrases = dict.fromkeys(" ".join(it.split(" ")[1:8]) for it in texts if len(it) > 80)
    unique = [
        it for it in phrases if whole.count(it) == 1 and re.fullmatch(r"\w[a-zA-Z ]{25,}\w", it)
    ]
    changes = [
        {"action": "replace-text", "find": it, "text": f"{it} (amended)", "all": True}
        for it in unique[:200]
    ]
    for is_tracked in (False, True):
        began = time.perf_counter()
        desk.call("edit-doc", path, edits=changes, trackChanges=is_tracked)
        print(f"{len(changes)} edits, tracked {is_tracked}: {time.perf_counter() - began:.1f} s")
        desk.call("edit-doc", path, action="undo")


def forms(desk):
    """Fill every field, and count the values that Poppler draws."""
    for original in sorted(desk.corpus.glob("forms/*.pdf")):
        path = desk.copy(f"forms/{original.name}")
        listed = desk.call("read-doc", path, only="fields", maxBytes=10**6)
        fields = re.findall(
            r'(?m)^\[p\d+\] (.+?) \((text|checkbox|radio|choice)(.*?)\)( ".*")?: ', listed
        )
        values = {}
        for number, (name, kind, about, _) in enumerate(
            it for it in fields if "read-only" not in it[2]
        ):
            limit = re.search(r"(\d+) characters", about)
            choice = re.search(r"(?:one of: |for the value )([^;]+)", about)
            text = f"{number:04}Z"[-int(limit[1]) :] if limit else f"Zq{number}"
            values[name] = choice[1] if choice else text if kind == "text" else True
        desk.call(
            "edit-pdf",
            path,
            action="fill",
            fields=[{"name": n, "value": v} for n, v in values.items()],
        )
        subprocess.run(["pdftocairo", "-pdf", path, drawn := desk.folder / "drawn.pdf"], check=True)
        shown = subprocess.run(
            ["pdftotext", "-raw", drawn, "-"], capture_output=True, text=True
        ).stdout
        texts = [values[name] for name, kind, *_ in fields if kind == "text" and name in values]
        seen = sum(it in re.sub(r"\s", "", shown) for it in texts)
        labelled = sum(
            bool(label) and label.strip(' "') not in name for name, _, _, label in fields
        )
        print(
            f"{original.name}: {labelled} of {len(fields)} labelled, {seen} of {len(texts)} drawn"
        )


if __name__ == "__main__":
    steps = {it.__name__: it for it in (tracked, redline, edits, replacements, forms)}
    with tempfile.TemporaryDirectory() as root:
        command = [sys.executable, "-m", "quire_front", "serve", "--allow-root", root]
        with Server(
            command, {"QUIRE_CACHE_MODE": "ephemeral", "QUIRE_OCR_POLICY": "off"}
        ) as server:
            for step in sys.argv[2:] or steps:
                steps[step](Desk(server, Path(sys.argv[1]), Path(root)))
