"""Two servers open, read, close, delete and evict in any order, and agree with a simple model."""

import json
from collections import defaultdict

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    Bundle,
    RuleBasedStateMachine,
    consumes,
    invariant,
    rule,
    run_state_machine_as_test,
)

from quire_cache.store import Store, key_of
from quire_front.pdf.base import ref_of
from tests.faults.logbook import all_entries, entries_in, logbook
from tests.support.driver import code_of, driving, reference_of

SHIPS = ("Tern", "Gull")


class Leases(RuleBasedStateMachine):
    handles = Bundle("handles")

    def __init__(self, servers):
        super().__init__()
        self.servers = servers
        self.store = Store(servers[0].services.library.store.root, 1, retention_days=30)
        self.references = {}
        self.holders = defaultdict(dict)  # For each ship, the server of each open handle.
        self.cached = set()

    @rule(target=handles, index=st.integers(0, 1), ship=st.sampled_from(SHIPS))
    def open(self, index, ship):
        opened = self.call(self.servers[index], "pdf_open", source=f"{ship}.pdf")
        data = opened.structured_content["data"]
        assert data["cacheHit"] == (ship in self.cached)
        self.references[ship] = reference_of(opened)
        self.holders[ship][data["sourceId"]] = self.servers[index]
        self.cached.add(ship)
        return ship, data["sourceId"]

    @rule(handle=handles)
    def read(self, handle):
        ship, source_id = handle
        pages = self.call(self.holders[ship][source_id], "pdf_get_pages", **self.references[ship])
        assert entries_in(json.dumps(pages.structured_content)) == all_entries(ship, 1)

    @rule(handle=consumes(handles), delete=st.booleans())
    def close(self, handle, delete):
        ship, source_id = handle
        server = self.holders[ship].pop(source_id)
        arguments = {**self.references[ship], "sourceId": source_id}
        if delete and self.holders[ship]:
            refused = self.call(server, "pdf_close", **arguments, deleteCache=True)
            assert code_of(refused) == "CACHE_GENERATION_IN_USE"
            delete = False
        assert not self.call(server, "pdf_close", **arguments, deleteCache=delete).is_error
        if delete:
            self.cached.remove(ship)

    @rule(index=st.integers(0, 1), ship=st.sampled_from(SHIPS))
    def refresh_is_refused_while_anybody_reads(self, index, ship):
        if self.holders[ship]:
            refused = self.call(self.servers[index], "pdf_open", source=f"{ship}.pdf", refresh=True)
            assert code_of(refused) == "active_generation"

    @rule(remove=st.sampled_from([Store.sweep, Store.clear]))
    def a_third_process_evicts_all_that_it_can(self, remove):
        remove(self.store)
        self.cached = {ship for ship in self.cached if self.holders[ship]}

    @invariant()
    def the_cache_holds_what_the_model_says(self):
        expected = {key_of(ref_of(*self.references[ship].values())) for ship in self.cached}
        assert {entry.key for entry in self.store.entries()} == expected

    def teardown(self):
        for ship, holders in self.holders.items():
            for source_id in list(holders):
                self.close((ship, source_id), delete=False)
        assert self.store.clear() == []  # No lease outlives its handles.

    def call(self, server, tool, **arguments):
        result = server.call(tool, **arguments)
        server.portal.call(server.services.library.close)  # Which waits for leases that are ending.
        return result


def test_leases_eviction_and_close(root):
    for ship in SHIPS:
        (root / f"{ship}.pdf").write_bytes(logbook(ship, 1))
    with driving(root, effort="fast") as first, driving(root, effort="fast") as second:
        run_state_machine_as_test(
            lambda: Leases((first, second)),
            settings=settings(max_examples=12, stateful_step_count=20, phases=[Phase.generate]),
        )
