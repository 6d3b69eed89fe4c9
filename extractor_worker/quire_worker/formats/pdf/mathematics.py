"""Gives a page's displayed formulas their LaTeX, from the places of single characters."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence

from quire_model.geometry import enclose
from quire_worker.formats.pdf.content import PageContent
from quire_worker.formats.pdf.graphics import Graphics
from quire_worker.formats.pdf.layout.latex import formula_latex
from quire_worker.formats.pdf.layout.paragraphs import Paragraph
from quire_worker.formats.pdf.text_lines import symbols_of

MAX_FORMULAS = 60
MAX_SYMBOLS = 800
MAX_BARS = 40


def transcribe_formulas(
    paragraphs: Sequence[Paragraph], content: PageContent, graphics: Graphics
) -> None:
    formulas = [paragraph for paragraph in paragraphs if paragraph.role == "formula"]
    if not formulas or content.turn or content.page.rotation:
        return
    symbols = sorted(symbols_of(content.textpage), key=lambda symbol: symbol.baseline)
    baselines = [symbol.baseline for symbol in symbols]
    for formula in formulas[:MAX_FORMULAS]:
        box = enclose(span.box for row in formula.rows for span in row.spans).grown(1.0)
        level = symbols[bisect_left(baselines, box.top) : bisect_right(baselines, box.bottom)]
        own = [symbol for symbol in level if box.left <= symbol.middle <= box.right]
        bars = [
            rule.as_horizontal
            for rule in graphics.horizontals
            if box.top - 3 < rule.position < box.bottom
            and box.left - 3 < rule.start < rule.end < box.right + 3
        ]
        # Other characters in the box would be a neighbour's, or hidden text.
        # TeX's largest "(" has the code of a space, so the rows lack it.
        listed = Counter(symbol.text for symbol in own if symbol.text != "(")
        complete = listed == Counter("".join(formula.text.replace("(", "").split()))
        if complete and 0 < len(own) <= MAX_SYMBOLS and len(bars) <= MAX_BARS:
            formula.latex = formula_latex(own, bars)
