"""A page that was not read proves nothing about a quote, a citation or a change."""

import json
from contextlib import contextmanager

import pymupdf
import pytest

from fixtures.scans import scan
from quire_limits.pool import failures
from quire_model.formats import PDF
from quire_model.jobs import ReadParts, ReadPlainText
from quire_services.citations import quotes
from quire_services.citations.quotes import FEW_PARTS
from tests.faults.logbook import entry, logbook
from tests.support.driver import code_of, driving
from tests.support.servers import text_of

NONSENSE = "Purple elephants juggle quinces."


@contextmanager
def failing(server, page):
    stream = server.services.pool.stream

    async def fail_at_page(job, result_type, receive, *arguments, **options):
        async def pass_on(result):
            if isinstance(job, ReadParts | ReadPlainText) and result.number == page:
                raise failures.stalled(PDF.faults)
            await receive(result)

        await stream(job, result_type, pass_on, *arguments, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(server.services.pool, "stream", fail_at_page)
        yield


def verdicts(server, *pairs):
    asked = [{"anchor": anchor, "quote": quote} for anchor, quote in pairs]
    lines = text_of(server.call("verify-quotes", quotes=asked)).splitlines()
    return [line.split()[0].rstrip(":") for line in lines]


def cite(server, anchor, quote):
    citations = [{"key": "a", "anchor": anchor, "quote": quote}]
    return server.call("create-doc", title=f"On {anchor}", content="So.[^a]", citations=citations)


def monitor(server, action, **arguments):
    return json.loads(server.text("drift-monitor", action=action, **arguments))


def with_scan(data):
    with pymupdf.open(stream=data) as pdf, pymupdf.open(stream=bytes(scan())) as scanned:
        pdf.insert_pdf(scanned, to_page=0)
        return pdf.tobytes()


@pytest.mark.parametrize("days", [4, FEW_PARTS + 1])
def test_a_failed_page_gives_no_verdict_until_it_is_read(server, days):
    ship = "Tern" + "s" * days
    name, true = server.put(f"{ship}.pdf", logbook(ship, days)), entry(ship, 2)
    asked = [
        (f"{name}#p2", true),
        (name, true),
        (f"{name}#p4", true),
        (f"{name}#p2", entry(ship, 1)),
        (name, NONSENSE),
        (name, entry(ship, 3)),
        (f"{name}#p4", entry(ship, 3)),
    ]
    with failing(server, 2):
        assert verdicts(server, *asked) == [*["error"] * 5, "exact", "moved"]

    assert verdicts(server, *asked) == [
        "exact",
        "exact",
        "moved",
        "moved",
        "missing",
        "exact",
        "moved",
    ]


def test_a_scan_that_was_not_read_gives_no_verdict_but_spares_distant_pages(server):
    name = server.put("mixed.pdf", with_scan(logbook("Gull", 2)))
    wrong = entry("Gull", 77)
    asked = [(f"{name}#p3", entry("Gull", 1)), (name, wrong), (f"{name}#p2", wrong)]

    assert verdicts(server, *asked, (f"{name}#p1", wrong)) == [*["error"] * 3, "differs"]


def test_no_citation_is_moved_off_a_page_that_failed(server):
    name = server.put("auk.pdf", logbook("Auk"))
    with failing(server, 2):
        result = cite(server, f"{name}#p2", "The Auk came in on day")

    assert code_of(result) == "page_unreadable"
    assert not list(server.root.rglob("*auk*.docx"))


def test_a_failed_page_is_neither_a_stale_claim_nor_drift_nor_a_baseline(server):
    name = server.put("skua.pdf", logbook("Skua"))
    assert not cite(server, f"{name}#p2", entry("Skua", 2)).is_error
    monitor(server, "watch", filePath=name)
    server.put(name, logbook("Skua") + b"\n")

    with failing(server, 2):
        (claim,) = monitor(server, "check-citations")["claims"]
        (report,) = monitor(server, "check", filePath=name)["reports"]
        watched = server.call("drift-monitor", action="watch", filePath=name)

    assert (claim["verdict"], report["hasDrift"]) == ("unchecked", None)
    assert code_of(watched) == "DOCUMENT_INCOMPLETE"
    assert monitor(server, "check", filePath=name)["totalWithDrift"] == 0


def test_a_scan_that_was_not_read_is_no_baseline(server):
    name = server.put("swan.pdf", with_scan(logbook("Swan", 1)))

    watched = server.call("drift-monitor", action="watch", filePath=name)

    assert code_of(watched) == "DOCUMENT_INCOMPLETE"


def test_a_claim_on_unchanged_bytes_survives_another_way_of_reading(root, monkeypatch):
    with driving(root, effort="fast") as server:
        name = server.put("loon.pdf", logbook("Loon", 1))
        assert not cite(server, name, entry("Loon", 1)).is_error
        monkeypatch.setattr(quotes, "_wording", lambda source, as_printed: source.text[::-1])

        assert verdicts(server, (name, entry("Loon", 1))) == ["missing"]
        assert monitor(server, "check-citations")["totalStale"] == 0
