import sys

import pytest

from quire_front.cli import main
from quire_front.cli.operating import checks
from quire_limits.settings import Settings
from quire_limits.wire import Protection
from tests.front.cli.commands import quire


def findings(ran):
    rows = (line.split(maxsplit=2) for line in ran.out.splitlines()[:-1])
    return {subject: (verdict, text) for verdict, subject, text in rows}


def test_a_sound_installation_is_ready_and_the_folder_stays_empty(tmp_path):
    (root := tmp_path / "papers").mkdir()

    ran = quire("doctor", "--allow-root", root, "--cache-directory", tmp_path / "cache")

    found = findings(ran)
    assert (ran.status, ran.out.splitlines()[-1]) == (0, "READY")
    assert found.pop("sandbox")[0] != "FAIL"
    assert {subject: verdict for subject, (verdict, _) in found.items()} == dict.fromkeys(
        ("runtime", "roots", "cache", "extraction", "OCR"), "ok"
    )
    assert not list(root.iterdir())


def test_each_failure_has_its_remedy_and_hides_no_other(tmp_path):
    (tmp_path / "file").touch()
    flags = ("--cache-directory", tmp_path / "file", "--ocr-language", "zzz")

    ran = quire(
        "doctor", *flags, QUIRE_SEMANTIC_ENABLED="1", QUIRE_SEMANTIC_MODEL_DIR=str(tmp_path)
    )

    found = findings(ran)
    assert (ran.status, ran.out.splitlines()[-1]) == (1, "NOT READY")
    remedies = {"roots": "--allow-root", "cache": "--cache-directory", "OCR": "Tesseract"}
    for subject, remedy in remedies.items():
        assert found[subject][0] == "FAIL" and remedy in found[subject][1]
    assert (found["extraction"][0], found["semantic"][0]) == ("ok", "FAIL")


def test_a_worker_that_cannot_work_fails_and_the_old_command_keeps_its_root(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    ran = quire(
        "doctor",
        "--cache-mode",
        "none",
        entry=main.mcp_doc_processor,
        QUIRE_MAX_DECOMPRESSED_BYTES="1",
    )

    assert findings(ran)["roots"] == ("ok", str(tmp_path))
    assert findings(ran)["extraction"][0] == "FAIL"
    assert "QUIRE_MAX_DECOMPRESSED_BYTES" in findings(ran)["extraction"][1]


def test_a_missing_and_a_denied_root_are_named(tmp_path):
    roots = (str(tmp_path / "gone"), str(tmp_path))

    (gone,) = checks.check_roots(Settings(allow_roots=roots[:1]))
    (denied,) = checks.check_roots(Settings(allow_roots=roots[1:], deny_roots=roots[1:]))

    assert gone.verdict == denied.verdict == "FAIL"
    assert roots[0] in gone.text and "--deny-root" in denied.text


def test_a_missing_library_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "tantivy", None)

    finding = checks.check_runtime()

    assert finding.verdict == "FAIL" and "tantivy" in finding.text


@pytest.mark.parametrize(
    ("protection", "system", "verdict", "words"),
    [
        (Protection(True, True, True), "linux", "ok", "memory is capped"),
        (Protection(False, True, True), "linux", "warn", "your other files. Use Linux 5.13"),
        (Protection(), "win32", "warn", "your other files or the network"),
    ],
)
def test_the_sandbox_is_reported_as_it_is(protection, system, verdict, words):
    finding = checks.check_sandbox(protection, system)

    assert finding.verdict == verdict and words in finding.text
