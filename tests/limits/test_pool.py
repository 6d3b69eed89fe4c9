"""The sandbox and the pool, against a worker that misbehaves, under both ways of starting one."""

import asyncio
import secrets
import sys
from pathlib import Path

import psutil
import pytest

from quire_limits.pool import Subject, WorkerPool, roster
from quire_limits.pool.failures import is_passing
from quire_limits.pool.frames import BrokenWorker
from quire_limits.pool.page_runner import PageFailure, PageRunner
from quire_limits.pool.slots import RESERVE_SLOTS, Claim, may_run
from quire_limits.scratch import Scratch
from quire_limits.settings import MIB, Settings
from quire_model.formats import PDF
from quire_model.jobs import ReadPlainText
from quire_model.parts import PlainPart
from tests.faults.processes import wait_until

pytestmark = pytest.mark.anyio
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="Landlock and seccomp")
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs fork or links")

ROGUE = (sys.executable, str(Path(__file__).with_name("rogue_worker.py")))


class Harness:
    def __init__(self, start):
        self.scratch = Scratch()
        self.shares_workers = start == "spawn" or sys.platform != "linux"
        self.pool = WorkerPool(
            Settings(
                workers=1,
                worker_start=start,
                page_timeout_ms=500,
                slow_page_timeout_ms=20_000,
                subprocess_memory_bytes=128 * MIB,
            ),
            self.scratch,
            ROGUE,
        )

    async def run(self, script, pages=(1, 2, 3), is_secret=False):
        folder = self.scratch.secrets if is_secret else self.scratch.documents
        folder.mkdir(exist_ok=True)
        subject = Subject(folder / secrets.token_hex(8), PDF)
        subject.path.write_text(script)
        results = {}

        async def receive(result):
            assert result.number not in results
            results[result.number] = result

        runner = PageRunner(
            self.pool, subject, lambda p: ReadPlainText(pages=p), PlainPart, receive
        )
        try:
            await runner.run(pages)
        finally:
            await self.pool.dismiss(subject)
        return results

    async def outcome(self, script, **options):
        """Return what became of the bad page, having checked that it cost no other."""
        results = await self.run(script, **options)
        bad = results.pop(2)
        assert results == {n: PlainPart(number=n, text="fine") for n in (1, 3)}
        if isinstance(bad, PageFailure):
            assert "SECRET" not in bad.message
            return f"passing {bad.code}" if is_passing(bad.error) else bad.code
        return bad.text


@pytest.fixture(scope="module", params=["auto", "spawn"])
async def harness(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("Z_AI_API_KEY", "SECRET")
        running = Harness(request.param)
        yield running
        await running.pool.close()
        running.scratch.close()


@pytest.fixture
def other_file(tmp_path):
    file = tmp_path / "other.txt"
    file.write_text("private")
    file.chmod(0o600)
    return file


@linux_only
async def test_a_worker_touches_only_its_own_files(harness, other_file):
    assert await harness.outcome("write_staging") == "allowed"
    if not harness.pool.protection.files:
        pytest.skip("this kernel has no Landlock")
    assert await harness.outcome(f"read {other_file}") == "refused"
    assert await harness.outcome(f"write {other_file}") == "refused"
    assert await harness.outcome("write_own_document") == "refused"
    assert await harness.outcome(f"chmod {other_file}") == "tried"
    assert (other_file.read_text(), other_file.stat().st_mode & 0o777) == ("private", 0o600)


@linux_only
@pytest.mark.parametrize(
    "kind", ["AF_INET SOCK_STREAM", "AF_INET SOCK_DGRAM", "AF_UNIX SOCK_STREAM"]
)
async def test_a_worker_cannot_open_a_socket(harness, kind):
    assert await harness.outcome(f"open_socket {kind}") == "refused"
    assert harness.pool.protection.network


@linux_only
async def test_a_worker_cannot_leave_the_group_that_is_killed(harness):
    assert await harness.outcome("leave_group") == "refused"


async def test_a_worker_has_no_secrets_and_no_stdin(harness):
    assert "SECRET" not in await harness.outcome("environment")
    assert await harness.outcome("stdin") == "b''"


async def test_only_a_spawned_worker_serves_another_document(harness, monkeypatch):
    # On Windows, Python and its launcher alone fill a third of the harness's small limit.
    monkeypatch.setattr(roster, "MAX_INHERITED_MEMORY_SHARE", 1)

    pids = [await harness.outcome("pid") for _ in range(3)]

    assert len(set(pids)) == (1 if harness.shares_workers else 3)


async def test_a_secret_document_has_a_worker_to_itself(harness):
    pids = [await harness.outcome("pid", is_secret=it) for it in (False, True, True, False)]

    assert pids.count(pids[1]) == pids.count(pids[2]) == 1


@linux_only
async def test_no_worker_finds_other_documents_or_reads_a_secret_one(harness):
    assert await harness.outcome("pid", is_secret=True)
    if not harness.pool.protection.files:
        pytest.skip("this kernel has no Landlock")
    secret, other = (
        next(harness.scratch.secrets.iterdir()),
        next(harness.scratch.documents.glob("*")),
    )

    assert await harness.outcome("list_folder") == "refused"
    assert await harness.outcome(f"read {secret}") == "refused"
    assert await harness.outcome(f"read {other}", is_secret=True) == "refused"
    if not harness.shares_workers:
        assert await harness.outcome(f"read {other}") == "refused"


@pytest.mark.parametrize("harm", ["segfault", "hog_memory", "crash_with_secret", "garbage"])
async def test_what_one_document_leaves_in_a_worker_is_not_charged_to_the_next(harness, harm):
    assert await harness.outcome(f"poison {harm}") == "fine"

    results = await harness.run("victim", pages=range(1, 9))  # Its first batch is pages 1 to 4.

    assert [type(it) for it in results.values()] == [PlainPart] * 8
    assert results[2].text.isdecimal()


async def test_a_worker_that_quick_jobs_have_filled_is_replaced(harness):
    pids = [await harness.outcome("hoard") for _ in range(16)]  # Together, half its limit.

    assert max(map(pids.count, pids)) < 11


async def test_a_worker_that_has_served_its_share_is_replaced(harness, monkeypatch):
    monkeypatch.setattr(roster, "MAX_DOCUMENTS_SERVED", 2)

    pids = [await harness.outcome("pid") for _ in range(5)]

    assert max(map(pids.count, pids)) <= 2


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("die", "passing PDF_PARSER_CRASH"),
        ("segfault", "PDF_PARSER_CRASH"),
        ("full_disk", "passing storage_failed"),
        ("hang", "passing PDF_PARSER_TIMEOUT"),
        ("wait 1", "finished"),
        ("spin", "PDF_PARSER_TIMEOUT"),
        pytest.param("spin_in_children 0.45", "PDF_PARSER_TIMEOUT", marks=posix_only),
        ("slow_engine 1.1", "finished"),
        ("hog_memory", "subprocess_memory_limit"),
        ("crash_with_secret", "PDF_MALFORMED_UNKNOWN"),
        ("print_noise", "fine"),
        ("wrong_page", "PDF_PARSER_CRASH"),
        ("skip_page", "PDF_PARSER_CRASH"),
        ("stop_short", "PDF_PARSER_CRASH"),
        ("garbage", "PDF_PARSER_CRASH"),
        ("wrong_type", "PDF_PARSER_CRASH"),
        ("oversized", "PDF_PARSER_CRASH"),
        ("invented_code", "PDF_PARSER_CRASH"),
        ("chatter", "PDF_PARSER_CRASH"),
    ],
)
async def test_a_failing_or_lying_worker_costs_one_page(harness, script, expected):
    assert await harness.outcome(script) == expected


@posix_only
async def test_a_link_in_staging_is_removed_and_not_followed(harness, other_file):
    assert await harness.outcome(f"link_in_staging {other_file.parent}") == "linked"
    assert other_file.read_text() == "private"
    assert not list(harness.scratch.path.glob("*/link"))


@posix_only
async def test_cancelling_kills_the_worker_and_its_children(harness):
    running = asyncio.create_task(harness.run("hang_with_child", pages=[2]))
    pids = []
    while not pids and not running.done():
        await asyncio.sleep(0.01)
        pids = [text for note in harness.scratch.path.glob("*/child") if (text := note.read_text())]
    child = psutil.Process(int(pids[0]))
    family = [child, child.parent()]
    running.cancel()
    await asyncio.wait([running])

    assert running.cancelled()
    for process in family:
        assert await asyncio.to_thread(has_ended, process)


@linux_only
async def test_a_stopped_worker_is_reaped_with_no_further_request():
    harness, strangers = Harness("auto"), set(psutil.Process().children())
    try:
        await harness.run("", pages=[1])
        (parent,) = set(psutil.Process().children()) - strangers

        await asyncio.to_thread(wait_until, lambda: not parent.children())
    finally:
        await harness.pool.close()
        harness.scratch.close()


@linux_only
async def test_a_late_failure_of_the_old_fork_parent_spares_the_new_one(monkeypatch):
    from quire_limits.pool import fork_parent

    launcher, read_hello = fork_parent.ForkParent(ROGUE, False), fork_parent.read_hello
    asked, replaced = asyncio.Event(), asyncio.Event()

    async def fails_late(reader):
        monkeypatch.setattr(fork_parent, "read_hello", read_hello)
        asked.set()
        await replaced.wait()
        raise BrokenWorker

    monkeypatch.setattr(fork_parent, "read_hello", fails_late)
    slow = asyncio.create_task(launcher.launch())
    await asked.wait()
    await launcher.close()
    bystander = await launcher.launch()
    replaced.set()
    retried = await slow
    survived = not bystander.reader.at_eof()
    await asyncio.gather(bystander.kill(), retried.kill())
    await launcher.close()

    assert survived


@linux_only
@pytest.mark.parametrize("start", ["auto", "spawn"])
async def test_a_fork_parent_that_was_started_early_is_used_or_ended(start):
    from quire_limits import parent_process

    before = set(psutil.Process().children())
    parent_process.start_early("pdf.reader")
    (early,) = set(psutil.Process().children()) - before
    scratch = Scratch()
    pool = WorkerPool(Settings(worker_start=start), scratch)
    if start == "auto":
        pool.warm_up()
    running = set(psutil.Process().children()) - before
    await pool.close()
    scratch.close()

    assert running == ({early} if start == "auto" else set())
    assert has_ended(early)


def has_ended(process):
    for _ in range(100):
        try:
            if (
                process.status() == psutil.STATUS_ZOMBIE
                or not psutil.wait_procs([process], 0.05)[1]
            ):
                return True
        except psutil.NoSuchProcess:
            return True
    return False


def test_a_document_that_fills_every_slot_does_not_keep_another_out():
    bomb = [Claim("bomb", False), Claim("bomb", False)]
    crowd = [Claim(number, False) for number in range(2 + RESERVE_SLOTS)]

    assert may_run(Claim("small", False), bomb, 2)
    assert not may_run(Claim("bomb", False), bomb, 2)
    assert not may_run(Claim("small", False), crowd, 2)


def test_requested_work_goes_before_background_work_without_starving_it():
    background, requested = Claim("folder", True), Claim("file", False)

    assert may_run(requested, [background, background], 2)
    assert not may_run(background, [requested, background], 2)
    assert may_run(background, [requested, requested], 2)
