"""Statements as banks export them: stacked, subtotalled, and with a header on one page only."""

import re

import pymupdf
import pytest

from tests.support.office import xlsx
from tests.support.servers import text_of

COLUMNS = ((50, 0), (120, 0), (390, 1), (465, 1), (545, 1))  # Edge, and whether it is the right.


def asked(server, sql, *files):
    sources = [
        {"name": "t", "anchor": server.put(f"s{at}.csv", "\n".join(lines).encode())}
        for at, lines in enumerate(files)
    ]
    return text_of(server.call("query-tables", sources=sources, sql=sql))


def answer(reply):
    return reply.splitlines()[2].strip("|")


def test_an_unclear_source_is_read_as_its_like(server):
    unclear = ["Day;Sum", "03/01/2026;1.200", "03/02/2026;3.500"]
    clear = ["Day;Sum", "03/15/2026;1.250,50", "04/02/2026;19,99"]

    reply = asked(server, "select sum(Sum) from t where month(Day) = 3", unclear, clear)

    assert answer(reply) == "5950.50" and "is read as in the other sources" in reply


def test_an_unclear_column_is_not_stacked_on_another_system_s(server):
    files = ["Item;Sum", "a;1.200", "b;3.500"], ["Item;Sum;Note", "c;12.5;x", "d;19.99;y"]

    for sql in ("select sum(Sum) from t", "select sum(amount(Sum, ',')) from t"):
        reply = asked(server, sql, *files)
        assert reply.startswith("Error") and "a name of its own" in reply
    assert answer(asked(server, "select count(Item) from t", *files)) == "4"


@pytest.mark.parametrize("text", ["19,99", "40.00 CR", "5%", "1e-05"])
def test_a_cast_refuses_what_it_would_misread(server, text):
    assert f"amount: {text}" in asked(server, f"select amount('{text}', '.')", ["a;b", "1;2"])


def test_a_workbook_s_currencies_are_named(server):
    def fill(book, sheet):
        sheet.write_row("A1", ["Item", "Sum"])
        for row, sign in enumerate("$€", 1):
            sheet.write(row, 0, "Rope")
            sheet.write(row, 1, 10, book.add_format({"num_format": f'"{sign}"0.00'}))

    assert "mixes $, €" in server.query(server.put("two.xlsx", xlsx(fill)))


def test_an_invoice_s_totals_are_found_in_any_column(server):
    rows = ["No;Code;Item;Price;Sum", "1;A;Nuts;10;20", "2;B;Glue;10;80"]
    rows += [";;;Subtotal;100", ";;;VAT;20", ";;;Total;120"]

    assert answer(asked(server, "select sum(Sum) from t", rows)) == "100"


def test_an_empty_column_leaves_the_figures_of_another_source_figures(server):
    files = ["Item;Out;In", "a;5;", "b;6;"], ["Item;Out;In", "c;;9", "d;1;10"]

    assert answer(asked(server, 'select max("In") from t', *files)) == "10"


def test_stacked_currencies_are_named(server):
    euros, dollars = (["Item;Sum", f"a;{it}10", f"b;{it}20"] for it in "€$")

    assert "mixes $, €" in asked(server, "select sum(Sum) from t", euros, dollars)
    assert "mixes" not in asked(server, "select sum(Sum) from t", euros, euros)


@pytest.mark.parametrize(
    "rows",
    [
        ["2026-03-01;Rent;800", "2026-03-02;Tea;20", ";Total;820", "2026-04-01;Fuel;60"],
        [";Rent;800", ";Tea;20", ";Total March;820", ";Oil;50", ";Gas;10", ";Total April;60"],
        ["2026-03-01;Rent;800", "2026-03-02;Total Fitness;20", "2026-03-03;TOTAL ENERGIES;60"],
        ["2026-03-01;Rent;800", "2026-03-02;Tea;20", "2026-03-31;Total;820", "2026-04-01;Oil;60"],
        ["2026-03-01;Rent;800", ";Zwischensumme;800", "2026-04-01;Oil;80", ";Gesamtbetrag;880"],
        [";Rent;800", ";Rent Total;800", ";Oil;80", ";Oil Total;80", ";Grand Total;880"],
        [";Rent;700", ";Tea;100", ";;800", ";Oil;50", ";Gas;30", ";;80"],
        ["2026-01-01;Rent;800", "2026-01-02;Tea;80", "2026-01-31;Total January;881"],
    ],
)
def test_each_entry_counts_once_and_no_total_does(server, rows):
    reply = asked(server, "select sum(Sum) from t where not _total", ["Date;Payee;Sum", *rows])

    assert answer(reply) == "880"


@pytest.mark.parametrize(
    ("dates", "first"),
    [
        (["01/03/26", "02/03/26"], "2026-03-01"),
        (["01-03-2026 09:30", "02-03-2026 10:00"], "2026-03-01 09:30"),
        (["26/03/01", "26/03/15", "26/03/20"], "2026-03-01"),
    ],
)
def test_the_cast_that_is_offered_for_dates_works(server, dates, first):
    lines = ["Day;Sum", *(f"{it};5" for it in dates)]

    casts = re.findall(r"strptime\(column(.*?)\)", asked(server, "from t", lines))

    sql = f"select {', '.join(f'min(strptime(Day{it}))' for it in casts)} from t"
    assert len(casts) == 2 and first in answer(asked(server, sql, lines))


def statement(*counts):
    """Every fourth entry is a credit of 7.50, and the others are debits of 12.25."""
    document, balance = pymupdf.open(), 5000.0
    for number, count in enumerate(counts):
        page = document.new_page()
        page.insert_text((50, 50), "Harbour Bank", fontsize=16)
        rows = [["Date", "Details", "Debit", "Credit", "Balance"]] * (not number)
        for at in range(count):
            balance += 7.5 if at % 4 == 1 else -12.25
            amounts = ("", "7.50") if at % 4 == 1 else ("12.25", "")
            rows.append(
                [f"{at + 13}/0{number + 1}/2026", "Card payment", *amounts, f"{balance:,.2f}"]
            )
        for at, row in enumerate(rows):
            for text, (edge, is_right) in zip(row, COLUMNS, strict=True):
                left = edge - is_right * pymupdf.get_text_length(text, "helv", 9)
                page.insert_text((left, 130 + 14 * at), text, fontsize=9)
    return document.tobytes()


def test_pages_without_the_header_go_on_with_debits_and_credits_apart(server):
    name = server.put("bank.pdf", statement(12, 12, 1))

    reply = server.query(name, sql="select count(*), sum(Debit), sum(Credit) from t")

    assert answer(reply) == "24|220.50|45.00"
    assert 'it may be a row: #p3.2 "13/03/2026 Card payment' in reply
    assert "t: 12 row(s)" in server.query(f"{name}#p2")
