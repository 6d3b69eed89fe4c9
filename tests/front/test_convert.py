import json
import subprocess
import sys
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor

import docx
import psutil
import pymupdf
import pytest
from PIL import Image

import fixtures
from quire_front.conversion.journal import JOURNAL_NAME
from tests.support.servers import environment_for, program


def quire(folder, *words):
    command = [program("quire"), *map(str, words)]
    env = environment_for(folder, QUIRE_EFFORT="fast", QUIRE_MAX_DECOMPRESSED_BYTES="5000000")
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, encoding="utf-8")


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


@pytest.fixture
def work(tmp_path):
    (tmp_path / "in/sub").mkdir(parents=True)
    for name, fixture in {"a.pdf": "sample-report.pdf", "sub/a.pdf": "lists.pdf"}.items():
        (tmp_path / "in" / name).write_bytes(fixtures.build(fixture))
    document = docx.Document()
    document.add_heading("From Word", 1)
    document.save(tmp_path / "in/sub/A.docx")
    (tmp_path / "in/notes.md").write_text("Mine")
    return tmp_path


def test_one_file_goes_to_stdout_as_markdown_or_json(work):
    markdown = quire(work, "convert", "in/a.pdf")
    pages = json.loads(quire(work, "convert", "in/a.pdf", "--format", "json").stdout)["pages"]

    assert (markdown.returncode, markdown.stderr) == (0, "")
    assert "$480 million" in markdown.stdout and "<!--" not in markdown.stdout
    assert [page["number"] for page in pages] == [1, 2, 3, 4, 5, 6]


def test_a_folder_is_mirrored_and_a_second_run_does_only_what_is_left(work):
    assert quire(work, "convert", "in", "--out", "out").returncode == 0
    first = contents(work / "out")
    (work / "out/a.md").unlink()
    again = quire(work, "convert", "in", "--out", "out")

    assert set(first) == {JOURNAL_NAME, "a.md", "sub/A.md", "sub/a.pdf.md"}
    assert first["sub/A.md"] == b"# From Word\n"
    assert "1 converted, 2 up to date" in again.stderr
    assert contents(work / "out") == first


def test_failures_are_reported_and_stop_nothing_else(work):
    (work / "in/empty.pdf").touch()
    (work / "in/bomb.pdf").write_bytes(fixtures.build("decompression-bomb.pdf"))
    ended = quire(work, "convert", "in", "--out", "out")

    assert ended.returncode == 2
    assert [
        line.split(":")[1][-8:] for line in ended.stderr.splitlines() if line.startswith("failed")
    ] == ["bomb.pdf", "mpty.pdf"]
    assert "Page 2 could not be read" in (work / "out/bomb.md").read_text()
    assert (work / "out/a.md").exists() and not (work / "out/empty.md").exists()
    assert quire(work, "convert", "in/empty.pdf", "--out", "out").returncode == 1


def test_nobody_s_own_file_is_overwritten(work):
    (work / "in/a.md").write_text("Mine too")
    ended = quire(work, "convert", "in/a.pdf", "in/notes.md", "--out", "in")

    assert "--overwrite" in ended.stderr
    assert [(work / "in" / name).read_text() for name in ("a.md", "notes.md")] == [
        "Mine too",
        "Mine",
    ]


def test_a_cluster_that_loses_a_worker_writes_the_same_bytes(work):
    distributed = pytest.importorskip("distributed")
    for number in range(12):
        (work / f"in/copy-{number}.pdf").write_bytes(
            fixtures.build("sample-report.pdf") + b"\n" * number
        )
    (work / "in/empty.pdf").touch()
    local = quire(work, "convert", "in", "--out", "local")
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with (
        distributed.LocalCluster(**options, local_directory=work / "dask") as cluster,
        ThreadPoolExecutor(1) as thread,
    ):
        running = thread.submit(
            quire,
            work,
            "convert",
            "in",
            "--out",
            "remote",
            "--scheduler",
            cluster.scheduler_address,
        )
        victim = cluster.workers[0]
        while not cluster.scheduler.workers[victim.worker_address].processing:
            assert not running.done(), running.result().stderr
            time.sleep(0.005)
        psutil.Process(victim.pid).kill()
        remote = running.result()

    assert (remote.returncode, remote.stderr) == (local.returncode, local.stderr)
    assert contents(work / "remote") == contents(work / "local")


def test_a_cluster_process_keeps_its_services_between_tasks():
    script = """
        import asyncio, gc
        from quire_front.conversion.cluster import Settings, _services_of_this_process
        loop, services = _services_of_this_process(Settings(cache_mode="none"))
        gc.collect()
        asyncio.run_coroutine_threadsafe(asyncio.sleep(0.5), loop).result()
        assert services.library.scratch.path.exists()
    """

    assert subprocess.run([sys.executable, "-c", textwrap.dedent(script)]).returncode == 0


def test_view_draws_the_page(work):
    assert (
        quire(work, "view", "in/a.pdf", "--page", 2, "--boxes", "--size", 300).stdout
        == "a-p2.png\n"
    )
    assert Image.open(work / "a-p2.png").height == 300
    assert "1 to 6" in quire(work, "view", "in/a.pdf", "--page", 7).stderr


def test_ocr_makes_a_scan_searchable_and_keeps_what_is_there(work):
    (work / "scan.pdf").write_bytes(fixtures.build("scan.pdf"))

    assert quire(work, "ocr", "scan.pdf", "scan.pdf").returncode == 1
    assert quire(work, "ocr", "scan.pdf", "text.pdf").returncode == 0
    assert len(pymupdf.open(work / "text.pdf")[0].get_text().split()) > 10
