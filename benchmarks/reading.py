"""How much of a `read-doc` reply is the document's own text, and how much text Office files keep.

    python -m benchmarks.reading CORPUS [--exports DIR]

Own text is what remains of a reply without its frame, places and Markdown syntax; the one
character between two paragraphs or cells counts as white space. Kept text is
the share of the words in LibreOffice's HTML export that the replies also hold, as often.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import lxml.html

from benchmarks.stdio_client import Server, text_of

_CURSOR = re.compile(r'cursor: "([^"]+)"')
_NOT_OWN = re.compile(
    r"""\ ?\[(?:[pb]\d[\d.]*|[^\[\]\n]+![A-Z]+\d[A-Z\d:]*)\](?:\ \((?:printed|continued)[^)]*\))?\ ?
    | ^\|(?:-\|)+$ | ^\|(?:\|[A-Z]{1,3})+\|$ | ^\([A-Z].*\.\)$ | ^\#+\  | Figure:?
    | (?<!\\)[*`] | \\(?=\W) | </?(?:u|s|sup|ins|del)> | (?<=\|)\|+ | ^\| | \|$ | (?<=\n)\n""",
    re.VERBOSE | re.MULTILINE,
)
_PASSWORDS = {
    "password-aes256": "foo",
    "password-libreoffice": "openpassword",
    "password-paper-page": "1234",
}


def replies(server: Server, path: Path, **arguments: object) -> Iterator[str]:
    arguments |= {"filePath": str(path), "mode": "indepth", "password": _PASSWORDS.get(path.stem)}
    while True:
        result = server.call("read-doc", **arguments)
        text = text_of(result)
        if result.get("isError"):
            raise RuntimeError(f"{path.name}: {text}")
        yield text
        if not (cursor := _CURSOR.search(text.rpartition("\n")[2])):
            return
        arguments["cursor"] = cursor[1]


def content_of(reply: str) -> str:
    content = reply.partition("=== Document Content ===\n")[2]
    return re.split(r"\n\n(?:=== Document Structure|Cut in |Incomplete: )", content)[0]


def own_bytes(reply: str, is_workbook: bool) -> int:
    content = content_of(reply)
    if is_workbook:
        content = re.sub(r"(?m)^\|\d+\|", "|", content)
    return len(_NOT_OWN.sub("", content).encode())


def words(text: str) -> Counter[str]:
    return Counter(re.findall(r"[^\W\d_]+|\d+", text.casefold()))


def exported_words(path: Path) -> Counter[str]:
    page = lxml.html.parse(path).getroot().body
    for node in page.iter("p", "td", "th", "br", "li", "div", "h1", "h2", "h3", "h4", "comment"):
        node.text, node.tail = f" {node.text or ''}", f" {node.tail or ''}"
    for node in page.xpath(
        "//center[normalize-space(h1)='Overview'] | //h1[normalize-space()='Overview']"
        " | //h1[em and starts-with(normalize-space(), 'Sheet ')]"
    ):
        node.drop_tree()  # The export's own list of sheets.
    return words(page.text_content())


def export(paths: list[Path], folder: Path) -> None:
    if missing := [path for path in paths if not (folder / f"{path.stem}.html").exists()]:
        profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
        command = ["soffice", profile, "--headless", "--convert-to", "html", "--outdir", folder]
        subprocess.run([*command, *missing], check=True, capture_output=True)


def measure(server: Server, name: str, paths: list[Path], exports: Path) -> None:
    total = own = count = kept = expected = 0
    started = time.perf_counter()
    for path in paths:
        texts = list(replies(server, path))
        count += len(texts)
        total += sum(len(text.encode()) for text in texts)
        own += sum(own_bytes(text, path.suffix == ".xlsx") for text in texts)
        if path.suffix != ".pdf":
            texts += replies(server, path, only="hidden")
            theirs = exported_words(exports / f"{path.stem}.html")
            ours = words(
                re.sub(r"\*|</?(?:u|s|sup|ins|del)>", "", "\n".join(map(content_of, texts)))
            )
            lost = theirs - ours
            expected += theirs.total()
            kept += theirs.total() - lost.total()
            if lost:
                print(
                    f"  {path.name}: {lost.total()} of {theirs.total()} not kept",
                    lost.most_common(8),
                )
    seconds = time.perf_counter() - started
    print(
        f"{name}: {len(paths)} files, {count} replies, {seconds:.1f} s, own text {own / total:.1%}",
        end="",
    )
    print(f", kept {kept / expected:.2%} of {expected} words" if expected else "", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--exports", type=Path, help="keep LibreOffice's exports here")
    parser.add_argument("--sets", nargs="+", default=["docx", "xlsx", "pdf-misc", "financebench"])
    arguments = parser.parse_args()
    corpus = arguments.corpus.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        exports = (arguments.exports or Path(scratch)).resolve()
        command = [Path(sys.executable).with_name("quire-mcp"), "--allow-root", corpus]
        with Server([*command, "--cache-directory", Path(scratch) / "cache"]) as server:
            for name in arguments.sets:
                paths = sorted(
                    p for p in (corpus / name).iterdir() if p.suffix in (".pdf", ".docx", ".xlsx")
                )
                export([path for path in paths if path.suffix != ".pdf"], exports)
                measure(server, name, paths, exports)


if __name__ == "__main__":
    main()
