"""Statements, contracts and annual reports, checked against what they say of themselves.

python -m benchmarks.statements CORPUS [balances] [clauses] [sections]
"""

import json
import re
import subprocess
import sys
import tempfile
from decimal import Decimal
from itertools import pairwise
from pathlib import Path

from benchmarks.stdio_client import Server, text_of

MONEY = re.compile(r"(?:[A-Z]{3} )?([-(]?)(\d[\d.,\s]*[.,]\d\d)\)?(?: [$€])?")
DATED = re.compile(r"\d\d?[ /]\w+")


def read(server, path, **arguments):
    while True:
        reply = text_of(
            server.call(
                "read-doc", 300, filePath=str(path), mode="indepth", maxBytes=10**6, **arguments
            )
        )
        if not re.search("(?m)^Incomplete:", reply):
            return reply


def amount(cell):
    found = MONEY.fullmatch(cell)
    return Decimal(re.sub(r"\D", "", found[2])) / (-100 if found[1] else 100) if found else None


def balances(server, corpus):
    """Count the dated rows, and check each balance against the one before it."""
    for path in sorted(corpus.glob("invoices/*statement*.pdf")):
        lines = re.sub(r"\[p\d+\] ?", "", read(server, path)).splitlines()
        rows = [it.strip().split("|")[1:-1] for it in lines if it.startswith("|")]
        rows = [it for it in rows if DATED.match(it[0]) and amount(it[-1]) is not None]
        if (listed := path.with_suffix(".csv")).exists():
            amounts = [
                -Decimal(it.rpartition(",")[2]) for it in listed.read_text().splitlines()[2:]
            ]
            true, check = (
                len(amounts),
                f"same sum {sum(amounts) == sum(amount(it[-1]) for it in rows)}",
            )
        else:
            true = json.loads(path.with_suffix(".json").read_text())["transactionCount"]
            moves = [(amount(it[-2]) or 0) - (amount(it[-3]) or 0) for it in rows]
            steps = [amount(b[-1]) - amount(a[-1]) for a, b in pairwise(rows)]
            check = f"balances follow {steps == moves[1:]}"
            if not any(moves):  # It gives only the first and the last balance.
                first, last = map(
                    amount, re.findall(r"as of [\d.]+:[ |]+([^|\n]+?€)", "\n".join(lines))[:2]
                )
                check = f"adds up {first + sum(amount(it[-1]) for it in rows) == last}"
        print(f"{path.name}: {len(rows)} of {true} transactions, {check}")


def clauses(server, corpus):
    """Compare the number before each paragraph with the one in LibreOffice's text export."""
    paths = [it for it in sorted(corpus.glob("business-docx/*.docx")) if "tracked" not in it.name]
    with tempfile.TemporaryDirectory() as folder:
        profile = f"-env:UserInstallation={Path(folder).as_uri()}/profile"
        command = ["soffice", profile, "--headless", "--convert-to", "txt:Text (encoded):UTF8"]
        subprocess.run([*command, "--outdir", folder, *paths], capture_output=True, check=True)
        for path in paths:
            theirs = numbered((Path(folder) / f"{path.stem}.txt").read_text("utf-8-sig"))
            reply = read(server, path).partition("=== Document Structure")[0]
            ours = numbered(re.sub(r"(?m)\[\^?b?\d+\] ?|^[ #-]+|</?\w+>|[*\\]", "", reply))
            shared = [it for it in theirs if len(theirs[it]) == len(ours.get(it, ()))]
            wrong = [(it, theirs[it], ours[it]) for it in shared if theirs[it] != ours[it]]
            print(
                f"{path.name}: {len(shared)} of {len(theirs)} compared, {len(wrong)} differ",
                wrong[:3] or "",
            )


def numbered(text):
    found = {}
    for number, words in re.findall(r"(?m)^ *(\(?\w{1,4}(?:\.\w+)*[.)]|\d+(?:\.\d+)+) +(.+)", text):
        if key := re.sub(r"[\W\d_]", "", words)[:12]:
            found.setdefault(key, []).append(number)
    return found


def sections(server, corpus):
    """A report's risk factors are whole if they run from Item 1A to Item 1B, by pdftotext."""
    whole = []
    for path in sorted(corpus.glob("financebench/*10K.pdf")):
        command = ["pdftotext", "-l", "80", "-layout", path, "-"]
        pages = subprocess.run(command, capture_output=True, text=True).stdout.split("\f")
        first, last = (
            max((n for n, text in enumerate(pages, 1) if re.search(it, text)), default=0)
            for it in (
                r"(?im)^\s*item\s*1A\W+risk\s+factors\W*$",
                r"(?im)^\s*item\s*(1B\W+unres|2\W+prop)\D*$",
            )
        )
        shown = [
            int(it) for it in re.findall(r"\[p(\d+)\]", read(server, path, section="Risk factors"))
        ]
        whole.append(bool(shown) and shown[0] == first and last - 2 <= shown[-1] <= last)
        if not whole[-1]:
            print(f"{path.name}: pages {shown[:1]} to {shown[-1:]}, not {first} to {last}")
    print(f"Risk factors are whole in {sum(whole)} of {len(whole)} reports")


if __name__ == "__main__":
    steps, corpus = (
        {it.__name__: it for it in (balances, clauses, sections)},
        Path(sys.argv[1]).resolve(),
    )
    command = [sys.executable, "-m", "quire_front", "serve", "--allow-root", str(corpus)]
    with Server(command, {"QUIRE_CACHE_MODE": "ephemeral", "QUIRE_OCR_POLICY": "off"}) as server:
        for step in sys.argv[2:] or steps:
            steps[step](server, corpus)
