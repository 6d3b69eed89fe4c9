import pytest

from quire_model.errors import QuireError
from quire_model.parts import current_text
from quire_model.presets import preset_named
from quire_worker.formats.docx.write.file import WordFile
from quire_worker.ooxml.package import COMPOUND_FILE_SIGNATURE, Package
from tests.support.containers import compound_file
from tests.support.office import OOXML, Read, docx, heading, p, patched, run, tbl, tc, xlsx


@pytest.fixture
def read(tmp_path):
    return lambda body, **parts: Read(tmp_path, "a.docx", docx(body, **parts))


def test_blocks_are_numbered_as_the_editor_finds_them(read):
    body = (
        heading("Terms")
        + "<w:p/>"
        + f"<w:sdt><w:sdtContent>{p('In')}{p('Too')}</w:sdtContent></w:sdt>"
    )
    body += tbl(["a", "b"]) + p("End")
    sources = WordFile(Package(docx(body)), preset_named("minimal")).shown.blocks

    found = {entry.place.block: entry.element.text for entry in read(body).entries}

    assert found == {1: "Terms", 3: "In", 4: "Too", 5: "a | b", 6: "End"}
    assert ["".join(sources[n - 1].itertext()) for n in found] == [
        "Terms",
        "In",
        "Too",
        "ab",
        "End",
    ]


def test_list_numbers_nest_continue_and_restart(read):
    def level(depth, style, text):
        rules = f'<w:start w:val="1"/><w:numFmt w:val="{style}"/><w:lvlText w:val="{text}"/>'
        return f'<w:lvl w:ilvl="{depth}">{rules}</w:lvl>'

    def item(number, depth):
        return p("x", f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{number}"/></w:numPr>')

    levels = level(0, "upperRoman", "%1.") + level(1, "lowerLetter", "%1(%2)")
    restart = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="9"/></w:lvlOverride>'
    numbering = f'<w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum>' + "".join(
        f'<w:num w:numId="{number}"><w:abstractNumId w:val="0"/>{override}</w:num>'
        for number, override in ((1, ""), (2, ""), (3, restart))
    )
    order = [(1, 0), (1, 1), (1, 1), (2, 0), (2, 1), (3, 0), (3, 0)]

    blocks = read("".join(item(*each) for each in order), numbering=numbering).elements

    assert [b.list_item.marker for b in blocks] == [
        "I.",
        "I(a)",
        "I(b)",
        "II.",
        "II(a)",
        "IX.",
        "X.",
    ]


def test_merged_and_nested_tables(read):
    power = p(run("10") + run("2", '<w:vertAlign w:val="superscript"/>'))
    first = [tc("Tall", '<w:vMerge w:val="restart"/>'), tc("Wide", '<w:gridSpan w:val="2"/>')]

    (table,) = read(tbl(first, [tc("", "<w:vMerge/>"), power, tbl(["x", "y"])])).tables

    assert table.rows == [["Tall", "Wide", ""], ["", "10²", "x; y"]]
    assert [(cell.row_span, cell.column_span) for cell in table.cells[:2]] == [(2, 1), (1, 2)]


def test_a_long_table_comes_in_slices_under_its_header(read):
    document = read(tbl(["No", "Name"], *([str(n), "x" * 90] for n in range(900))))

    assert [entry.continued for entry in document.entries[:3]] == [False, True, True]
    assert {tuple(table.rows[0]) for table in document.tables} == {("No", "Name")}
    assert [int(row[0]) for table in document.tables for row in table.rows[1:]] == list(range(900))
    assert document.largest_frame < 50_000


def test_changes_comments_notes_and_margins(read):
    changed = f'<w:del w:author="A">{run("30")}</w:del><w:ins w:author="A">{run("60")}</w:ins>'
    marked = f'<w:commentRangeStart w:id="4"/>{run(" days")}<w:commentRangeEnd w:id="4"/>'
    references = '<w:r><w:commentReference w:id="4"/><w:footnoteReference w:id="7"/></w:r>'
    document = read(
        p(changed + marked + references)
        + '<w:sectPr><w:headerReference r:id="header"/></w:sectPr>',
        footnotes=f'<w:footnote w:id="7">{p("Working days.")}</w:footnote>',
        comments=f'<w:comment w:id="4" w:author="B">{p("Why?")}</w:comment>',
        header=p("Draft"),
    )

    block, note, comment, header = document.elements
    assert current_text(block) == "60 days[^1]"
    assert [(m.kind, m.target) for m in block.marks] == [("deleted", "A"), ("inserted", "A")]
    assert (note.role, note.text) == ("footnote", "[^1] Working days.")
    assert (comment.author, comment.quoted_text, comment.text) == ("B", "days", "Why?")
    assert (header.layer, header.text) == ("header", "Draft")


def test_fields_show_results_and_boxes_their_state(read):
    def sign(kind, data=""):
        return f'<w:r><w:fldChar w:fldCharType="{kind}">{data}</w:fldChar></w:r>'

    instruction = '<w:r><w:instrText>HYPERLINK "https://example.org"</w:instrText></w:r>'
    link = sign("begin") + instruction + sign("separate") + run("site") + sign("end")
    box = '<w:ffData><w:name w:val="Paid"/><w:checkBox><w:checked/></w:checkBox></w:ffData>'

    (entry,) = read(p(link + sign("begin", box) + sign("end"))).entries

    assert entry.element.text == "site☒"
    assert entry.element.marks[0].target == "https://example.org"
    assert [(field.name, field.value) for field in entry.fields] == [("Paid", "checked")]


def test_text_boxes_equations_and_charts(read):
    box = f"<w:txbxContent>{p('Aside')}</w:txbxContent>"
    forms = f"<mc:Choice><w:drawing>{box}</w:drawing></mc:Choice>"
    forms += f"<mc:Fallback><w:pict>{box}</w:pict></mc:Fallback>"
    half = "<m:oMath><m:f><m:num><m:t>1</m:t></m:num><m:den><m:t>2</m:t></m:den></m:f></m:oMath>"
    point = '<c:pt idx="0"><c:v>{}</c:v></c:pt>'.format
    series = f"<c:tx><c:v>Sales</c:v></c:tx><c:cat>{point('May')}</c:cat>"
    series += f"<c:val>{point('4.4000000000000004')}</c:val>"
    body = p(f"<w:r><mc:AlternateContent>{forms}</mc:AlternateContent></w:r>") + p(half)

    document = read(
        body + p('<w:r><w:drawing><c:chart r:id="chart"/></w:drawing></w:r>'),
        chart=f"<c:ser>{series}</c:ser>",
    )

    assert document.texts() == ["Aside", r"$\frac{1}{2}$", "Sales: May = 4.4;"]


def test_only_text_that_cannot_be_seen_is_hidden(read):
    white = '<w:color w:val="FFFFFF"/>'
    body = p(run("Seen") + run("vanished", "<w:vanish/>") + run("white", white))

    document = read(body + p(run("On a band", white), '<w:shd w:fill="000000"/>'))

    assert document.texts() == ["Seen", "On a band"]
    assert document.texts("hidden") == ["vanished", "white"]


def test_text_in_the_colour_of_its_ground_is_hidden_in_cells_and_shading_too(read):
    def colored(text, color, look=""):
        return run(text, f'<w:color w:val="{color}"/>{look}')

    navy = '<w:shd w:fill="000080"/>'
    cells = [p(run("a") + colored("one", "FEFEFE")), tc(p(colored("b", "FFFFFF")), navy)]
    styled = tbl([p(colored("c", "FFFFFF")), "d"]).replace(
        "<w:tbl>", '<w:tbl><w:tblPr><w:tblStyle w:val="Dark"/></w:tblPr>'
    )

    document = read(
        tbl(cells) + p(colored("two", "000080", navy)) + styled,
        styles=f'<w:style w:styleId="Dark"><w:tcPr>{navy}</w:tcPr></w:style>',
    )

    assert document.texts() == ["a | b", "c | d"]
    assert document.texts("hidden") == ["one", "two"]


def test_what_a_hidden_run_holds_is_hidden(read):
    box = f"<w:pict><w:txbxContent>{p('Boxed')}</w:txbxContent></w:pict>"
    unseen = f'<w:r><w:rPr><w:vanish/></w:rPr><w:footnoteReference w:id="7"/>{box}</w:r>'
    value = run("Seen") + run("Typed", "<w:vanish/>")
    control = f"<w:sdt><w:sdtPr><w:text/></w:sdtPr><w:sdtContent>{value}</w:sdtContent></w:sdt>"

    document = read(
        p(control + unseen), footnotes=f'<w:footnote w:id="7">{p("Noted")}</w:footnote>'
    )

    assert document.texts() == [field.value for field in document.entries[0].fields] == ["Seen"]
    assert document.texts("hidden") == ["Typed", "Boxed", "[^1] Noted"]


@pytest.mark.parametrize(("kept", "quoted"), [("45 days", "45 days"), ("", "30")])
def test_a_comment_does_not_quote_old_and_new_words_as_one(read, kept, quoted):
    changed = f"<w:del>{run('30')}</w:del><w:ins>{run(kept)}</w:ins>"
    body = p(f'<w:commentRangeStart w:id="4"/>{changed}<w:commentRangeEnd w:id="4"/>')

    document = read(body, comments=f'<w:comment w:id="4">{p("Why?")}</w:comment>')

    assert document.elements[-1].quoted_text == quoted


def test_struck_text_in_a_cell_is_spelled_so(read):
    document = read(tbl(["Fee", p(run("30", "<w:strike/>") + run("45"))]))

    assert document.tables[0].rows == [["Fee", "~~30~~45"]]


def test_strict_files_read_the_same(tmp_path):
    strict = "http://purl.oclc.org/ooxml/wordprocessingml/main"
    data = patched(docx(heading("Terms")), f"{OOXML}/wordprocessingml/2006/main", strict)

    assert [each.title for each in Read(tmp_path, "a.docx", data).info.outline] == ["Terms"]


ENTITY = '<!DOCTYPE d [<!ENTITY e "boom">]><w:document '


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.doc", COMPOUND_FILE_SIGNATURE + bytes(600), "damaged"),
        ("a.xlsx", compound_file({"EncryptedPackage": b"x"}), "encrypted"),
        ("a.xls", COMPOUND_FILE_SIGNATURE + bytes(600), "damaged"),
        ("a.docx", b"%PDF-1.7", "a PDF"),
        ("a.docx", xlsx(lambda *_: None), "Rename it to end in .xlsx"),
        ("a.xlsx", docx(p("x")), "Rename it to end in .docx"),
        ("a.txt", docx(p("x")), "not text"),
        ("a.docx", docx("<w:p>"), "not well-formed"),
        ("a.docx", patched(docx(p("&e;")), "<w:document ", ENTITY), "entities"),
        ("a.docx", docx(p("x" * 300_000)), "expands"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_names_the_cause(tmp_path, name, data, cause):
    with pytest.raises(QuireError, match=cause):
        Read(tmp_path, name, data, max_decompressed_bytes=200_000)


def floating(behind=1, wrap="None", height_pt=400):
    return p(
        f'<w:r><w:drawing><x:anchor xmlns:x="urn:x" behindDoc="{behind}"><x:wrap{wrap}/>'
        f'<x:extent cy="{height_pt * 12700}"/></x:anchor></w:drawing></w:r>'
    )


@pytest.mark.parametrize(
    ("body", "header", "is_hidden"),
    [
        (floating(), "", False),
        (floating(behind=0), "", True),
        (floating(wrap="Square"), "", True),
        (floating() + p('<w:r><w:br w:type="page"/></w:r>'), "", True),
        ("", floating(behind=0), False),
        ("", floating(height_pt=40), True),
    ],
    ids=["behind", "in front", "beside", "a page before", "a header's backdrop", "a logo"],
)
def test_white_text_is_seen_only_where_a_shape_may_lie_behind(tmp_path, body, header, is_hidden):
    data = docx(body + p(run("white", '<w:color w:val="FFFFFF"/>')), header=header)

    assert Read(tmp_path, "a.docx", data).texts("hidden" if is_hidden else "body") == ["white"]
