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
from quire_limits.settings import Settings
from quire_services.conversion import version_1
from quire_services.conversion.batch import Batch
from quire_services.conversion.document import ConvertRequest, Outcome
from quire_services.conversion.journal import JOURNAL_NAME, sha256_of
from quire_services.conversion.plan import Found, assign_outputs
from quire_services.conversion.version_1 import recipe_of_version_1
from tests.support.containers import eml
from tests.support.servers import connect, environment_for, program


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
    export = json.loads(quire(work, "convert", "in/a.pdf", "--format", "json").stdout)

    assert (markdown.returncode, markdown.stderr) == (0, "")
    assert "$480 million" in markdown.stdout and "<!--" not in markdown.stdout
    assert [page["number"] for page in export["pages"]] == [1, 2, 3, 4, 5, 6]
    assert "tally" not in export["info"]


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


def write_report(path, text):
    path.parent.mkdir(exist_ok=True)
    document = docx.Document()
    document.add_paragraph(text)
    document.save(path)


def texts(folder):
    return {path.name: path.read_text().strip() for path in folder.glob("*.md")}


@pytest.fixture
def years(tmp_path):
    for year in ("2023", "2024"):
        write_report(tmp_path / year / "report.docx", f"In {year}")
    assert quire(tmp_path, "convert", "2023", "--out", "o").returncode == 0
    return tmp_path


def test_an_output_stays_with_its_source(years):
    second = quire(years, "convert", "2024", "--out", "o")
    write_report(years / "2024/report.docx", "Revised")
    both = quire(years, "convert", "2024", "2023/report.docx", "--out", "o")

    assert second.returncode == 0 and "Written as report.docx.md" in second.stderr
    assert both.stderr == "1 converted, 1 up to date\n"
    assert texts(years / "o") == {"report.md": "In 2023", "report.docx.md": "Revised"}


def test_a_moved_source_keeps_its_output_and_no_other_inherits_it(years):
    (years / "2023").rename(years / "old")
    quire(years, "convert", "2024", "--out", "o")
    assert quire(years, "convert", "old", "--out", "o").stderr == "1 up to date\n"
    write_report(years / "old/report.docx", "Revised")
    quire(years, "convert", "old", "--out", "o")

    assert texts(years / "o") == {"report.md": "Revised", "report.docx.md": "In 2024"}


def test_an_edited_output_outlives_a_change_of_its_source(years):
    (years / "o/report.md").write_text("Mine")
    write_report(years / "2023/report.docx", "Revised")

    assert "was edited" in quire(years, "convert", "2023", "--out", "o").stderr
    assert texts(years / "o") == {"report.md": "Mine"}


@pytest.mark.parametrize("proof", ["the same output", "the same recipe"])
def test_a_version_1_journal_resumes_for_its_own_source_only(years, proof):
    output, recipe = years / "o/report.md", "0" * 64
    if proof == "the same recipe":
        output.write_text("As it was read then")
        source = sha256_of(years / "2023/report.docx")
        recipe = recipe_of_version_1(source, Settings(effort="fast"), "md")
    entry = {"output": "report.md", "source": "report.docx", "recipe": recipe}
    (years / "o" / JOURNAL_NAME).write_text(json.dumps(entry | {"outputSha256": sha256_of(output)}))
    before = contents(years / "o")

    assert "another report.docx" in quire(years, "convert", "2024", "--out", "o").stderr
    assert contents(years / "o")["report.md"] == before["report.md"]
    assert quire(years, "convert", "2023", "--out", "o").stderr == "1 converted\n"
    assert texts(years / "o") == {"report.md": "In 2023"}


def test_the_recipe_of_version_1_is_the_one_that_was_released(monkeypatch):
    monkeypatch.setattr(version_1, "_libraries", lambda: "libraries")

    assert recipe_of_version_1("0" * 64, Settings(effort="fast"), "md").startswith("d6efe76f2709")


@pytest.mark.anyio
async def test_a_file_saved_during_the_conversion_is_kept(tmp_path):
    async def convert(source, stream):
        (tmp_path / "report.md").write_text("Mine")
        return Outcome()

    write_report(tmp_path / "report.docx", "Clams")
    tasks = assign_outputs([Found(tmp_path / "report.docx", "report.docx")], tmp_path, ".md", [])
    async with connect(tmp_path) as client:
        batch = Batch(client.services.library, convert, ConvertRequest(), tmp_path, overwrite=False)
        await batch.run(tasks, 1, lambda: None)

    assert "output_exists" in batch.report.failures[0][1]
    assert texts(tmp_path) == {"report.md": "Mine"}


@pytest.mark.skipif(sys.platform != "linux", reason="needs a name that is not UTF-8")
def test_a_name_that_is_not_utf_8_converts_and_resumes(tmp_path):
    write_report(tmp_path / "in\udcff/caf\udce9.docx", "Clams")
    runs = [quire(tmp_path, "convert", "in\udcff", "--out", "o").stderr for _ in range(2)]

    assert runs == ["1 converted\n", "1 up to date\n"]
    assert texts(tmp_path / "o") == {"caf\udce9.md": "Clams"}


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
def test_both_commands_name_what_a_folder_s_walk_left_out(years):
    write_report(years / "2023/.old/report.docx", "Hidden")
    hidden = quire(years, "convert", "2023", "--out", "o")
    (years / "2023/next").symlink_to("../2024")
    converted = quire(years, "convert", "2023", "--out", "o")
    searched = quire(years, "search", "2023", "report")

    assert hidden.returncode == 0 and "left out: 2023/.old: It is hidden" in hidden.stderr
    assert converted.returncode == 2 and "skipped: 2023/next: It is a link" in converted.stderr
    assert searched.returncode == 2 and "Skipped 2023/next: It is a link" in searched.stdout
    assert "Left out 2023/.old: It is hidden" in searched.stdout


def test_both_commands_take_a_glob(work):
    converted = quire(work, "convert", "in/**/*.pdf", "--out", "o")
    searched = quire(work / "in/sub", "search", "*.docx", "Word")

    assert converted.stderr == "2 converted\n" and sorted(texts(work / "o")) == ["a.md"]
    assert (work / "o/sub/a.md").exists()
    assert "[A.docx#b1]" in searched.stdout and "Searched 1 file" in searched.stdout


def test_a_second_file_is_not_taken_for_a_word_of_the_query(work):
    searched = quire(work / "in", "search", "a.pdf", "notes.md", "storms")

    assert searched.returncode == 1 and "glob in quotes" in searched.stderr


def test_both_commands_take_an_attachment(tmp_path):
    (tmp_path / "m.eml").write_bytes(eml(attachments=[("tides.txt", b"High water at noon.")]))

    assert "m.eml#a1" in quire(tmp_path, "convert", "m.eml").stderr
    assert quire(tmp_path, "convert", "m.eml#a1").stdout == "High water at noon.\n"
    assert quire(tmp_path, "convert", "m.eml#a1", "--out", "o").stderr == "1 converted\n"
    assert "High water" in quire(tmp_path, "search", "m.eml#a1", "noon").stdout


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
        from quire_services.conversion.cluster import Settings, _services_of_this_process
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


def test_view_replaces_only_its_own_picture_of_the_same_file(work):
    def view(file, size, *flags):
        return quire(work, "view", file, "--size", size, *flags).returncode

    picture = work / "a-p1.png"

    assert [view("in/a.pdf", 100), view("in/a.pdf", 200), view("in/sub/a.pdf", 300)] == [0, 0, 1]
    picture.write_bytes(picture.read_bytes() + b"edited")
    assert view("in/a.pdf", 100) == 1 and Image.open(picture).height == 200
    assert view("in/a.pdf", 100, "--overwrite") == 0
    Image.open(picture).verify()


def test_ocr_makes_a_scan_searchable_and_keeps_what_is_there(work):
    (work / "scan.pdf").write_bytes(fixtures.build("scan.pdf"))

    assert quire(work, "ocr", "scan.pdf", "scan.pdf").returncode == 1
    assert quire(work, "ocr", "scan.pdf", "text.pdf").returncode == 0
    assert len(pymupdf.open(work / "text.pdf")[0].get_text().split()) > 10
