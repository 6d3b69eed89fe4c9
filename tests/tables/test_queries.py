"""Sums over tables: right, or with word of what they leave out."""

import re
from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quire_model.amounts import read_amount
from tests.support.driver import code_of
from tests.support.office import docx, p, tbl, xlsx
from tests.support.servers import text_of
from tests.worker.formats.docx.samples import write

SUM = "select sum(Cost) from t"


def answer(reply):
    return reply.splitlines()[2].strip("|")


def costs(server, *cells, **more):
    lines = ["Item;Cost", *(f"Part {at};{it}" for at, it in enumerate(cells))]
    return server.query(server.put("costs.csv", "\n".join(lines).encode()), **more)


@pytest.mark.parametrize(
    ("cells", "total"),
    [
        (["(1,577)", "$2,000.50", "-"], "423.50"),
        (["1.234,56 €", "1.000", "30,00-"], "2204.56"),
        (["1 200,45", "0,55"], "1201.00"),
        (["12%", "0.5%"], "0.125"),
        (["1,234,567", "1,000"], "1235567"),
        (["1,00,000", "5"], "100005"),
        (["１２３．５", "1"], "124.5"),
        (["0.1", "0.2"], "0.3"),
    ],
)
def test_amounts_are_read_by_their_whole_column(server, cells, total):
    assert answer(costs(server, *cells, sql=SUM)) == total


def test_what_does_not_fit_or_reads_two_ways_is_named(server):
    assert re.search(
        r'"ask Pat" at costs.csv#Sheet1!A3:B3', costs(server, "5", "ask Pat", "7", sql=SUM)
    )
    assert '"Cost" VARCHAR' in (reply := costs(server, "1,200", "3,400")) and "two ways" in reply
    assert (
        answer(costs(server, "1,200", "(3,400)", sql="select sum(amount(Cost, '.'))::int from t"))
        == "-2200"
    )
    assert "may have its day or its month first" in costs(server, "01/02/2026", "03/04/2026")
    assert "2026-02-01" in costs(server, "01/02/2026", "13/04/2026")
    failed = server.call("query-tables", sources=[{"name": "t", "anchor": "costs.csv"}], sql=SUM)
    assert failed.is_error and '"Cost" DATE' in text_of(failed)
    assert "mixes" in costs(server, "$5", "€7")
    assert "|007|" in costs(server, "007", "12")


@given(
    st.decimals(-(10**12), 10**12, places=2),
    st.sampled_from([",.", ".,", " ,", "'."]),
    st.sampled_from(["-{}", "({})", "{}-", "-€ {}"]),
)
def test_any_written_amount_reads_as_its_value(value, signs, negative):
    digits = f"{abs(value):,}".translate(str.maketrans(",.", signs))

    assert (
        Decimal(read_amount(negative.format(digits) if value < 0 else digits).written(signs[1]))
        == value
    )


def test_a_sheet_is_summed_from_its_values_without_titles_gaps_and_totals(server):
    def fill(book, sheet):
        rounded, month = (book.add_format({"num_format": it}) for it in ("#,##0", "mmm-yy"))
        sheet.write("A1", "Costs of the yard")
        sheet.write_row("A3", ["Item", "Day", "Cost"])
        for row, cost in ((3, 1000.25), (4, 2000.25), (6, 0.25), (7, 99)):
            sheet.write(row, 0, f"Part {row}")
            sheet.write_datetime(row, 1, date(2026, 5, row), month)
            sheet.write(row, 2, cost, rounded)
        sheet.set_row(7, None, None, {"hidden": True})
        sheet.write_row(8, 0, ["Total", None, 3000.75])

    name = server.put("yard.xlsx", xlsx(fill))
    reply = server.query(name, sql="select sum(Cost), max(Day), max(_anchor) from t")

    assert answer(reply) == "3000.75|2026-05-06|yard.xlsx#Q3!A7:C7"
    for words in ("3 row(s) from", "Set aside as a total", "above the header", "hidden cell"):
        assert words in reply
    assert answer(server.query(f"{name}#Q3!A5:C7", sql=SUM)) == "2000.50"


def test_rows_of_words_go_on_after_an_empty_row(server):
    name = server.put("crew.csv", b"Name,Port\nRoss,Leith\nKerr,Oban\n\nReid,Wick\nGunn,Wick\n")

    assert answer(server.query(name, sql="select count(*) from t")) == "4"


def test_tables_of_several_files_and_pages_are_stacked(server):
    rows = "".join(f"| Part {n} | {n}.50 |\n" for n in range(1, 91))
    long = server.put("long.pdf", write(f"| Item | Cost |\n|-|-|\n{rows}", format="pdf").data)
    short = server.put(
        "short.docx", docx(tbl(["Thing", "Cost"], ["Tar", "10"], ["Subtotal", "10"], ["Oak", "5"]))
    )

    reply = server.query(long, short, sql="select sum(Cost), count(Item) from t where not _total")

    assert answer(reply) == "4155.00|92"
    assert "runs on to page" in reply and "1 row(s) are totals" in reply


def test_a_long_result_goes_on_by_its_cursor(server):
    name, sql = server.put("one.csv", b"a,b\n1,2"), "select * from range(700)"
    seen, cursor = [], None
    for _ in range(10):
        reply = server.query(name, sql=sql, maxBytes=1000, cursor=cursor)
        seen += map(int, re.findall(r"(?m)^\|(\d+)\|$", reply))
        assert len(reply.encode()) <= 1000
        if not (cursor := next(iter(re.findall(r'cursor: "(.*)"', reply)), None)):
            break

    assert seen == list(range(700))


@pytest.mark.parametrize(
    "sql",
    [
        "select * from read_csv('{root}/secret.csv')",
        "select * from '{root}/secret.csv'",
        "select * from read_text('https://files.invalid/a')",
        "copy t to '{root}/out.csv'",
        "install httpfs",
        "attach '{root}/a.db'",
        "set enable_external_access = true; select 1",
        "select count(*) from range(1000000000) a(x), range(1000000) b(y) where x % 7 + y % 5 < 0",
    ],
)
def test_sql_reaches_nothing_else_and_ends(server, sql):
    server.put("secret.csv", b"word\nswordfish")
    sources = [{"name": "t", "anchor": server.put("one.csv", b"a,b\n1,2")}]

    result = server.call("query-tables", sources=sources, sql=sql.format(root=server.root))

    assert code_of(result) == "invalid_query" and "swordfish" not in text_of(result)
    assert not (server.root / "out.csv").exists()
    assert answer(server.query("one.csv", sql="select b from t")) == "2"


def results(latest="64,699"):
    rows = [["", "2025", "2026"], ["Revenue:", "", ""], ["Product", "72,732", f"${latest}"]]
    return docx(p("(In millions)") + tbl(*rows, ["Cost:", "", ""], ["Product", "(900)", "17,804"]))


@pytest.mark.parametrize(
    ("quote", "row", "column", "opening"),
    [
        (
            "64,699",
            "Revenue product",
            "2026",
            r"exact .*Revenue > Product, under 2026, \(In millions",
        ),
        ("-900", "cost product", "2025", "exact"),
        ("900", "cost product", "2025", "differs"),
        ("72,732", "Revenue product", "2026", "differs .*stands under 2025"),
        ("64,699", "Cost product", "2026", "differs"),
        ("64,699", "Product", "2026", "error.*Several cells"),
        ("64,699", "Services", "2026", "missing"),
    ],
)
def test_a_figure_is_exact_only_in_its_own_cell(server, quote, row, column, opening):
    asked = {
        "anchor": server.put("results.docx", results()),
        "quote": quote,
        "row": row,
        "column": column,
    }

    assert re.match(opening, text_of(server.call("verify-quotes", quotes=[asked])))


def test_a_cited_figure_goes_stale_when_its_cell_changes(server):
    cited = {
        "key": "r",
        "anchor": server.put("r.docx", results()),
        "quote": "64,699",
        "row": "Revenue product",
    }
    memo = {"title": "Revenue memo", "content": "It fell.[^r]"}

    assert server.call("create-markdown", citations=[cited | {"column": "2025"}], **memo).is_error
    server.text("create-markdown", citations=[cited | {"column": "2026"}], **memo)
    server.put("r.docx", results("64,100"))

    assert "1 of 1 claims are stale" in server.text("drift-monitor", action="check-citations")


def test_a_long_table_is_gathered_once_and_cited_under_each_of_its_names(server):
    rows = "Item,Cost\n" + "".join(f"Part {n},{n}.25\n" for n in range(60_000))
    sql = "select sum(Cost), max_by(_anchor, Cost) from t"

    for name in ("first.csv", "second.csv"):
        reply = server.query(server.put(name, rows.encode()), sql=sql)
        assert answer(reply) == f"1799985000.00|{name}#Sheet1!A60001:B60001"
