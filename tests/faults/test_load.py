"""Many calls at once, and a neighbour that never finishes."""

import json

from quire_model.jobs import SampleProfile
from tests.faults.logbook import all_entries, entries_in, entry, ledger, letter, logbook
from tests.faults.processes import wait_until
from tests.hostile.files import endless_page
from tests.support.driver import HANG_SECONDS, driving, reference_of
from tests.support.servers import text_of


def mixed_calls(server, ship):
    """Return ten calls, each with words that its answer must hold."""
    pdf, first = server.put(f"{ship}.pdf", logbook(ship)), entry(ship, 1)
    opened = reference_of(server.call("pdf_open", source=pdf, pages=[{"end": 1}]))
    note = {"title": f"Notes on the {ship}", "content": first}
    sheet = {"name": "Cargo", "data": [[ship]]}
    return [
        ("read-doc", {"filePath": pdf, "mode": "indepth"}, entry(ship, 3)),
        ("read-doc", {"filePath": server.put(f"{ship}.docx", letter(ship))}, first),
        ("read-doc", {"filePath": server.put(f"{ship}.xlsx", ledger(ship))}, first),
        ("search-docs", {"path": pdf, "query": ship}, f"{pdf}#p"),
        ("verify-quotes", {"quotes": [{"anchor": pdf, "quote": entry(ship, 2)}]}, f"{pdf}#p2"),
        ("view-page", {"filePath": pdf, "page": 2}, "Page 2 of 3"),
        ("pdf_open", {"source": pdf}, opened["documentId"]),
        ("pdf_get_pages", {**opened, "pages": [1]}, first),
        ("create-markdown", note, ship),
        ("create-excel", {"title": f"Cargo of the {ship}", "sheets": [sheet]}, ship),
    ]


def test_fifty_mixed_calls_at_once_all_succeed(server):
    ships = ("Tern", "Gull", "Auk", "Skua", "Swan")
    calls = [call for ship in ships for call in mixed_calls(server, ship)]

    started = [server.start(tool, **arguments) for tool, arguments, _ in calls]

    for (tool, _, words), future in zip(calls, started, strict=True):
        result = future.result(HANG_SECONDS)
        answer = text_of(result) + json.dumps(result.structured_content)
        assert not result.is_error and words.lower() in answer.lower(), (tool, answer)


def test_a_small_file_is_served_while_bombs_hold_every_worker(root):
    with driving(root, effort="fast", workers=2) as server:
        names = [server.put(f"bomb{n}.pdf", endless_page() + b"\n" * n) for n in range(2)]
        bombs = [server.start("pdf_open", source=name) for name in names]
        wait_until(lambda: sum(isinstance(job, SampleProfile) for job in server.jobs) == len(bombs))

        small = server.read(server.put("small.pdf", logbook("Tern")))

        assert not any(bomb.done() for bomb in bombs)
        assert entries_in(text_of(small)) == all_entries("Tern")
        for bomb in bombs:
            bomb.cancel()
