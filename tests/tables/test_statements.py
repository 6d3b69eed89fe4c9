"""Statements as banks export them: stacked, subtotalled, and with a header on one page only."""

import pymupdf
import pytest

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


def test_a_cast_reads_every_stacked_source_as_it_is_written(server):
    unclear, clear = ["Item;Sum", "a;1.200", "b;3.500"], ["Item;Sum", "c;1.250,50", "d;19,99"]

    reply = asked(server, "select sum(amount(Sum, ',')) from t", unclear, clear)
    refusal = asked(server, "select sum(amount(Sum, '.')) from t", unclear, clear)

    assert float(answer(reply)) == 5970.49
    assert "does not have the decimal sign" in refusal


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

    cast = asked(server, "from t", lines).partition("Cast it as in ")[2].partition(").")[0]

    sql = f"select min({cast.replace('column', 'Day')})) from t"
    assert answer(asked(server, sql, lines)).startswith(first)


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
