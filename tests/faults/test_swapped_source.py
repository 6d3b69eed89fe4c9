"""A file that changes after it was checked is never read under the checked file's name."""

import os
import sys

import pytest

from quire_limits.scratch import remove_tree
from tests.faults.logbook import all_entries, entries_in, letter, logbook
from tests.support.driver import code_of, reference_of
from tests.support.servers import text_of

needs_links = pytest.mark.skipif(sys.platform == "win32", reason="Links need a privilege there.")


def rewrite(path, outside):
    path.write_bytes((outside / path.name).read_bytes())


def link_the_file(path, outside):
    path.unlink()
    path.symlink_to(outside / path.name)


def link_the_folder(path, outside):
    path.parent.rename(path.parent.with_suffix(".old"))
    path.parent.symlink_to(outside)


@pytest.mark.parametrize(("suffix", "make"), [("pdf", logbook), ("docx", letter)])
@pytest.mark.parametrize("checked_by", ["resolve", "find"])
@pytest.mark.parametrize(
    "swap",
    [rewrite, *(pytest.param(it, marks=needs_links) for it in (link_the_file, link_the_folder))],
)
def test_a_swap_between_check_and_open(
    server, tmp_path, monkeypatch, swap, checked_by, suffix, make
):
    ship = f"{swap.__name__}{checked_by}{suffix}".replace("_", "")
    path = server.root / ship / f"a.{suffix}"
    path.parent.mkdir()
    path.write_bytes(data := make(ship))
    (tmp_path / path.name).write_bytes(make("Intruder"))
    services = server.services
    owner = services.policy if checked_by == "resolve" else services.library._sources
    check = getattr(owner, checked_by)

    def check_then_swap(spelled):
        checked = check(spelled)
        if str(spelled) == str(path):  # The last look, which is at the real path.
            monkeypatch.undo()
            swap(path, tmp_path)
        return checked

    monkeypatch.setattr(owner, checked_by, check_then_swap)
    result = server.read(f"{ship}/{path.name}")

    if (swap, checked_by) == (rewrite, "resolve"):  # Not yet hashed, so simply a newer file.
        assert entries_in(text_of(result))[0] == all_entries("Intruder")[0]
    else:
        assert code_of(result) == ("path_denied" if checked_by == "resolve" else "source_changed")
    again = server.read(server.put(f"again.{suffix}", data))
    assert entries_in(text_of(again))[0] == all_entries(ship)[0]


def test_a_file_replaced_under_the_same_size_and_date_is_read_anew(server):
    path = server.root / server.put("same.pdf", logbook("Tern"))
    before = path.stat()
    server.read(path.name)

    path.write_bytes(logbook("Gull"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    assert path.stat().st_size == before.st_size
    assert entries_in(text_of(server.read(path.name))) == all_entries("Gull")


def test_a_changed_source_cannot_stand_in_for_lost_copies(server):
    name, library = server.put("lost.pdf", logbook("Skua")), server.services.library
    reference = reference_of(server.call("pdf_open", source=name))
    server.put(name, logbook("Intruder"))
    remove_tree(library.scratch.documents)
    for original in library.store.root.rglob("original"):
        original.unlink()

    codes = [code_of(server.call("pdf_render_page", **reference, page=2)) for _ in range(2)]

    assert codes == ["source_changed"] * 2
    server.put(name, logbook("Skua"))
    assert entries_in(text_of(server.read(name))) == all_entries("Skua")
