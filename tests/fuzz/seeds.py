"""The sound files that mutations start from."""

import datetime
from functools import cache

import fixtures
from tests.support.office import docx, heading, p, run, tbl, tc, xlsx

_SLOW = ("scan", "too-many", "decompression", "huge", "dense", "unmapped")


def pdf_names():
    return [
        name
        for name in fixtures.names()
        if not name.startswith(_SLOW) and not fixtures.CATALOGUE[name].expected.error_code
    ]


@cache
def word_document():
    item = '<w:numPr><w:ilvl w:val="{}"/><w:numId w:val="1"/></w:numPr>'
    level = (
        '<w:lvl w:ilvl="{0}"><w:start w:val="1"/><w:numFmt w:val="{1}"/>'
        '<w:lvlText w:val="%1.%2"/></w:lvl>'
    )
    by = 'w:id="1" w:author="Clerk" w:date="2024-01-02T03:04:05Z"'
    body = [
        heading("Tides"),
        p(run("The harbour office", '<w:b/><w:sz w:val="24"/>') + run(" records every tide.")),
        p("Spring", item.format(0)),
        p("Neap", item.format(1)),
        heading("Stock", 2),
        tbl(
            [tc("Depot", '<w:gridSpan w:val="2"/>'), tc("Units", '<w:vMerge w:val="restart"/>')],
            ["Rope", tbl(["North", "East"]) + p("pier"), tc("", "<w:vMerge/>")],
        ),
        p(
            f"<w:ins {by}>{run('new')}</w:ins>"
            f"<w:del {by}><w:r><w:delText>old</w:delText></w:r></w:del>"
        ),
        p(
            f'<w:commentRangeStart w:id="1"/>{run("Winds")}<w:commentRangeEnd w:id="1"/>'
            '<w:r><w:commentReference w:id="1"/><w:footnoteReference w:id="2"/></w:r>'
        ),
        p(f'<w:hyperlink w:anchor="top">{run("Back")}</w:hyperlink>{run("unseen", "<w:vanish/>")}'),
        p(f'<w:fldSimple w:instr="PAGE">{run("1")}</w:fldSimple><w:r><w:sym w:char="F0FC"/></w:r>'),
        p("<m:oMath><m:f><m:num><m:r><m:t>1</m:t></m:r></m:num><m:den/></m:f></m:oMath>"),
        f'<w:sdt><w:sdtPr><w:alias w:val="Pier"/></w:sdtPr><w:sdtContent>{p("North")}'
        "</w:sdtContent></w:sdt>",
        '<w:sectPr><w:headerReference w:type="default" r:id="header"/>'
        '<w:pgSz w:w="12240" w:h="15840"/><w:pgMar w:left="1440" w:right="1440"/></w:sectPr>',
    ]
    return docx(
        "".join(body),
        styles='<w:style w:type="paragraph" w:styleId="Heading1"><w:name w:val="heading 1"/>'
        '<w:basedOn w:val="Heading2"/><w:pPr><w:outlineLvl w:val="0"/></w:pPr></w:style>'
        '<w:style w:type="paragraph" w:styleId="Heading2"><w:name w:val="heading 2"/></w:style>',
        numbering=f'<w:abstractNum w:abstractNumId="0">{level.format(0, "upperRoman")}'
        f"{level.format(1, 'lowerLetter')}</w:abstractNum>"
        '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>',
        comments=f"<w:comment {by}>{p('Check this')}</w:comment>",
        footnotes=f'<w:footnote w:id="2">{p("From the west")}</w:footnote>',
        header=p("Harbour office"),
    )


@cache
def workbook():
    def fill(book, sheet):
        day = datetime.datetime(2024, 1, 2)
        book.set_properties({"title": "Stock", "created": day})
        sheet.write_row("A1", ["Item", "Units", "Counted", "Value"])
        sheet.write_row("A2", ["Rope", 120], book.add_format({"num_format": "#,##0.0;[Red](0)"}))
        sheet.write("C2", day, book.add_format({"num_format": "d mmm yyyy h:mm"}))
        sheet.write_formula("D2", "=B2*2", None, 240)
        sheet.write_row("A3", [True, 0.25], book.add_format({"num_format": "# ?/?"}))
        sheet.merge_range("A5:C5", "Every tide")
        sheet.write_comment("A2", "Check this")
        sheet.write_url("A6", "internal:Old!A1")
        sheet.set_row(2, None, None, {"hidden": True})
        book.define_name("Units", "=Q3!$B$2")
        old = book.add_worksheet("Old")
        old.add_table("A1:B3", {"data": [[1, 2], [3, "=Q3!D2"]]})
        old.hide()

    return xlsx(fill)
