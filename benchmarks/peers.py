"""Convert PDFs to Markdown with one peer. It needs only that peer, so it runs in any environment.

    python benchmarks/peers.py PEER OUT_DIR FILE.pdf...

Writes OUT_DIR/<stem>.md. OCR is off, and headers and footers are kept where there is a choice.
"""

import sys
from collections.abc import Callable
from pathlib import Path


def pymupdf4llm(pdf: str) -> str:
    import pymupdf4llm

    return str(pymupdf4llm.to_markdown(pdf, use_ocr=False, header=True, footer=True))


def liteparse(pdf: str) -> str:
    from liteparse import LiteParse  # type: ignore[import-not-found]

    return str(LiteParse(ocr_enabled=False, output_format="markdown", quiet=True).parse(pdf).text)


def pdf_inspector(pdf: str) -> str:
    from pdf_inspector import process_pdf  # type: ignore[import-not-found]

    return str(process_pdf(pdf).markdown or "")


PEERS: dict[str, Callable[[str], str]] = {
    "pymupdf4llm": pymupdf4llm,
    "liteparse": liteparse,
    "pdf-inspector": pdf_inspector,
}


def main(peer: str, out_dir: str, *pdfs: str) -> None:
    out = Path(out_dir)
    out.mkdir(parents=True, exist_ok=True)
    for pdf in pdfs:
        try:
            markdown = PEERS[peer](pdf)
        except ImportError:
            raise
        except Exception as error:  # A file that a peer cannot read scores zero.
            print(f"{peer}: {Path(pdf).name}: {error!r:.120}", file=sys.stderr)
            continue
        (out / f"{Path(pdf).stem}.md").write_text(markdown, encoding="utf-8", errors="replace")


if __name__ == "__main__":
    main(*sys.argv[1:])
