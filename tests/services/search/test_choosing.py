"""Choosing the document and then the page, and saying what is in none."""

import re

import pymupdf
import pytest

from tests.support.driver import driving


def report(company, year):
    pages = [
        f"{company} Limited\nReport for {year}",
        f"Review\n{company} saw turnover rise in {year}. The Trading Account shows turnover.",
        f"Trading Account\n{year}\n{year - 1}\nTurnover\n{year * 3}\n{year * 2}\nWages\n410\n395",
        f"Outlook\n{company} expects the Trading Account to improve.",
    ]
    document = pymupdf.open()
    for text in pages:
        document.new_page().insert_text((72, 100), text)
    return document.tobytes()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with driving(tmp_path_factory.mktemp("choosing") / "root") as driver:
        names = ((it, year) for it in ("Ashby", "Brandt", "Corvin") for year in (2024, 2025))
        for number, pair in enumerate(names):
            driver.put(f"scan{number}.pdf", report(*pair))
        driver.put(
            "lease-Osprey.txt", b"Die Gebaeudeversicherung kostet 1.250,00 im Jahr, 88.50 more."
        )
        driver.search = lambda query, **more: driver.text("search-docs", query=query, **more)
        yield driver


def hits(reply):
    return re.findall(r"(?m)^\[(.*?)\]", reply)


def test_a_first_page_says_whose_a_document_is_and_of_what_year(server):
    assert hits(server.search("What was Brandt's turnover in FY25?"))[0] == "scan3.pdf#p3"
    assert hits(server.search("corvin wages 2024"))[0] == "scan4.pdf#p3"


def test_a_word_in_no_file_is_named(server):
    assert "\nIn no file: dunmore." in server.search("Dunmore turnover")
    assert "In no file" not in server.search("Osprey")


@pytest.mark.parametrize("query", ["Osprey", "Versicherung", "1250", "1,250.00", "88.5"])
def test_names_compounds_and_amounts_are_found(server, query):
    assert hits(server.search(query)) == ["lease-Osprey.txt#b1"]


def test_each_file_is_counted_or_said_to_have_none(server):
    reply = server.search("Ashby turnover", perFile=True)

    assert sorted(hits(reply)) == ["scan0.pdf#p2", "scan1.pdf#p2"]
    assert reply.count("(1 matching page(s))") == 2
    assert (
        "all of ashby, turnover in: lease-Osprey.txt, scan2.pdf, scan3.pdf, scan4.pdf, scan5.pdf."
        in reply
    )
