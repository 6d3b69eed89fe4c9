"""One document, written in every format. A new format adds its maker to `MAKERS`."""

import csv
import html
import io
import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

import pymupdf
import xlwt

from tests.support import slides
from tests.support.containers import eml, epub, xlsb
from tests.support.libreoffice import exported
from tests.support.office import docx, heading, p, run, tbl, tc, xlsx


class Passage(NamedTuple):
    """Text that starts with a word of its own. One stretch of it may be struck or raised."""

    before: str
    sought: str  # A search for this finds it.
    mark: str = ""
    marked: str = ""
    after: str = ""

    @property
    def key(self):
        return self.before.split()[0]

    @property
    def text(self):
        return self.before + self.marked + self.after


def awkward(prefix):
    """The same passages under other first words, so that each is in one place only."""
    return [
        Passage(f"{prefix}symbol limit ≤ 5 µg ± 2 % for €40 & more", "limit"),
        Passage(f"{prefix}signs *stars* _low_ `tick` [a](b) <b> &x1; C:\\dir\\*", "stars"),
        Passage(f"{prefix}tildes own ~~30~~ and ~5 kept", "kept"),
        Passage(f"{prefix}pipes either|or || both", "both"),
        Passage(f"{prefix}composed café Müller", unicodedata.normalize("NFD", "Müller")),
        Passage(unicodedata.normalize("NFD", f"{prefix}decomposed crème Ångström"), "Ångström"),
        Passage(f"{prefix}han 合同期限为三年", "期限"),
        Passage(f"{prefix}thai ราคาขายรวม", "ขาย"),
        Passage(f"{prefix}struck notice ", "notice", "strike", "30", "45 days"),
        Passage(f"{prefix}raised dose 10", "dose", "superscript", "3", " units"),
    ]


TITLE, SECTION = "Supply terms", "Schedule of rates"
HIDDEN = "Zanzibar override"
PARAGRAPHS, CELLS = awkward("Para"), awkward("Cell")
ITEMS = [Passage("Itemone apples and pears", "pears"), Passage("Itemtwo #1 + more", "more")]
PASSAGES = [*PARAGRAPHS, *ITEMS, *CELLS]
HEADER = ("Clause", "Wording")
# Enough for several replies of the smallest size.
FILLERS = [f"Filler{n:03} says that the committee met and approved the minutes." for n in range(90)]


def rows_of(write):
    return [(f"R{number}", write(cell)) for number, cell in enumerate(CELLS, 1)]


def as_html(passage, escape=html.escape):
    tag = {"strike": "s", "superscript": "sup"}.get(passage.mark)
    marked = f"<{tag}>{passage.marked}</{tag}>" if tag else ""
    return escape(passage.before) + marked + escape(passage.after)


def make_pdf():
    rows = "".join(f"<tr><td>{name}</td><td>{cell}</td></tr>" for name, cell in rows_of(as_html))
    pages = [
        f"<h1>{TITLE}</h1>"
        + "".join(f"<p>{as_html(passage)}.</p>" for passage in PARAGRAPHS)
        + f"<ul>{''.join(f'<li>{as_html(item)}</li>' for item in ITEMS)}</ul>"
        + f"<p style='color: white'>{HIDDEN}</p>",
        f"<h2>{SECTION}</h2><table><tr><th>{'</th><th>'.join(HEADER)}</th></tr>{rows}</table>",
        *("".join(f"<p>{line}</p>" for line in FILLERS[at : at + 15]) for at in range(0, 90, 15)),
    ]
    css = "td, th {border: 1px solid; padding: 4px} table {border-collapse: collapse}"
    css += "p {margin: 16px 0}"
    with pymupdf.open() as pdf:
        for page in pages:
            pdf.new_page().insert_htmlbox((72, 100, 520, 740), page, css=css)
        pdf.subset_fonts()
        return pdf.tobytes(garbage=3, deflate=True)


def make_docx():
    looks = {"strike": "<w:strike/>", "superscript": '<w:vertAlign w:val="superscript"/>'}

    def runs(passage):
        marked = run(passage.marked, looks[passage.mark]) if passage.mark else ""
        written = run(html.escape(passage.before)) + marked + run(passage.after)
        return written.replace("<w:t>", '<w:t xml:space="preserve">')

    bullets = (
        '<w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0"><w:numFmt w:val="bullet"/></w:lvl>'
        '</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    )
    return docx(
        heading(TITLE)
        + "".join(p(runs(passage)) for passage in PARAGRAPHS)
        + "".join(p(runs(item), '<w:numPr><w:numId w:val="1"/></w:numPr>') for item in ITEMS)
        + p(run(HIDDEN, "<w:vanish/>"))
        + heading(SECTION, 2)
        + tbl(HEADER, *rows_of(lambda cell: tc(p(runs(cell)))))
        + "".join(map(p, FILLERS)),
        numbering=bullets,
    )


def sheet_rows():
    """The hidden row comes first."""
    prose = [[text] for text in (HIDDEN, TITLE, *PARAGRAPHS, *ITEMS, SECTION)]
    return [*prose, [], HEADER, *rows_of(lambda cell: cell), *([line] for line in FILLERS)]


def make_xlsx():
    def fill(book, sheet):
        looks = {"strike": {"font_strikeout": True}, "superscript": {"font_script": 1}}
        sheet.set_row(0, options={"hidden": True})
        for row, values in enumerate(sheet_rows()):
            for column, it in enumerate(values):
                if isinstance(it, Passage) and it.mark:
                    look = book.add_format(looks[it.mark])
                    sheet.write_rich_string(row, column, it.before, look, it.marked, it.after)
                else:
                    sheet.write_string(row, column, getattr(it, "text", it))

    return xlsx(fill)


def make_xls():
    looks = {"strike": "struck_out on", "superscript": "escapement superscript"}
    book, buffer = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("Q3")
    sheet.row(0).hidden = True
    for row, values in enumerate(sheet_rows()):
        for column, it in enumerate(values):
            if isinstance(it, Passage) and it.mark:
                marked = (it.marked, xlwt.easyfont(looks[it.mark]))
                sheet.write_rich_text(row, column, (it.before, marked, it.after))
            else:
                sheet.write(row, column, getattr(it, "text", it))
    book.save(buffer)
    return buffer.getvalue()


def make_markdown():
    def line(passage):
        escaped = as_html(passage, lambda text: re.sub(r"[*_`\[<&\\~|]", r"\\\g<0>", text))
        return re.sub("</?s>", "~~", escaped)

    rows = (HEADER, ("-", "-"), *rows_of(line))
    blocks = [
        f"# {TITLE}",
        *map(line, PARAGRAPHS),
        "\n".join(f"- {line(item)}" for item in ITEMS),
        f"<!-- {HIDDEN} -->",
        f"## {SECTION}",
        "\n".join(f"| {' | '.join(row)} |" for row in rows),
        *FILLERS,
    ]
    return "\n\n".join(blocks).encode()


def make_text():
    lines = (passage.text for passage in PASSAGES if not passage.mark)
    return "\n\n".join([TITLE, *lines, SECTION, *FILLERS]).encode()


def html_body():
    rows = "".join(f"<tr><td>{name}</td><td>{cell}</td></tr>" for name, cell in rows_of(as_html))
    return (
        f"<h1>{TITLE}</h1>"
        + "".join(f"<p>{as_html(passage)}</p>" for passage in PARAGRAPHS)
        + f"<ul>{''.join(f'<li>{as_html(item)}</li>' for item in ITEMS)}</ul>"
        + f"<p style='display: none'>{HIDDEN}</p>"
        + f"<h2>{SECTION}</h2><table><tr><th>{'</th><th>'.join(HEADER)}</th></tr>{rows}</table>"
        + "".join(f"<p>{line}</p>" for line in FILLERS)
    )


def plain_rows():
    rows = sheet_rows()[1:]
    return [
        [getattr(it, "text", it) for it in row]
        for row in rows
        if not getattr(row and row[-1], "mark", "")
    ]


def make_csv():
    csv.writer(text := io.StringIO(), delimiter=";").writerows(plain_rows())
    return text.getvalue().encode()


def make_pptx():
    looks = {"strike": 'strike="sngStrike"', "superscript": 'baseline="30000"'}

    def runs(passage):
        marked = slides.run(passage.marked, looks[passage.mark]) if passage.mark else ""
        return slides.run(html.escape(passage.before)) + marked + slides.run(passage.after)

    bullets = (slides.paragraph(runs(it), '<a:pPr><a:buChar char="•"/></a:pPr>') for it in ITEMS)
    return slides.pptx(
        slides.title(TITLE)
        + slides.text_box(*map(runs, PARAGRAPHS), *bullets, width=600, height=300)
        + slides.text_box(HIDDEN, left=900),
        slides.title(SECTION) + slides.table(HEADER, *rows_of(runs)),
        *(
            slides.text_box(*FILLERS[at : at + 15], width=600, height=300)
            for at in range(0, 90, 15)
        ),
    )


def saved_as(make, extension, target):
    return lambda: exported(make(), extension, target)


class Maker(NamedTuple):
    make: Callable[[], bytes]
    # The keys of the passages whose mark the format cannot hold, or its reader does not see.
    unmarked: tuple[str, ...] = ()
    hides: bool = True


MARKED = tuple(it.key for it in PASSAGES if it.mark)
# A picture is no maker's: OCR does not give back every sign, so it has tests of its own.
MAKERS = {
    "doc": Maker(saved_as(make_docx, "docx", "doc")),
    "rtf": Maker(saved_as(make_docx, "docx", "rtf")),
    "odt": Maker(saved_as(make_docx, "docx", "odt")),
    "html": Maker(lambda: html_body().encode()),
    "epub": Maker(lambda: epub(html_body())),
    "mail": Maker(lambda: eml("Supply", html=html_body())),
    "xlsb": Maker(lambda: xlsb(plain_rows()), MARKED, hides=False),
    "ods": Maker(saved_as(make_xls, "xls", "ods")),
    "csv": Maker(make_csv, MARKED, hides=False),
    "pptx": Maker(make_pptx),
    "ppt": Maker(saved_as(make_pptx, "pptx", "ppt"), unmarked=("Parastruck", "Cellstruck")),
    "odp": Maker(saved_as(make_pptx, "pptx", "odp")),
    "pdf": Maker(make_pdf, unmarked=("Cellstruck", "Cellraised")),
    "docx": Maker(make_docx),
    "xlsx": Maker(make_xlsx),
    "xls": Maker(make_xls),
    "markdown": Maker(make_markdown, unmarked=("Pararaised", "Cellraised")),
    "text": Maker(make_text, MARKED, hides=False),
}
