"""LibreOffice as a witness of what a file holds."""

import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import pytest

needs_libreoffice = pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
ALWAYS_RECALCULATE = """<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Calc/Formula/Load">
<prop oor:name="OOXMLRecalcMode"><value>0</value></prop></item></oor:items>"""


def recalculated(workbooks, folder):
    """Return the workbooks, which are bytes, as LibreOffice saves them after computing them."""
    settings = folder / "profile/user/registrymodifications.xcu"
    settings.parent.mkdir(parents=True, exist_ok=True)
    settings.write_text(ALWAYS_RECALCULATE)
    names = [f"{number}.xlsx" for number in range(len(workbooks))]
    for name, data in zip(names, workbooks, strict=True):
        (folder / name).write_bytes(data)
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "out", *names]
    subprocess.run(command, cwd=folder, capture_output=True, check=True)
    return [(folder / "out" / name).read_bytes() for name in names]


def exported(data, extension, target):
    """Return a file as LibreOffice saves it in another format. Without it, the test is skipped."""
    if not shutil.which("soffice"):
        pytest.skip("needs LibreOffice")
    return _exported(data, extension, target)


@cache
def _exported(data, extension, target):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, f"in.{extension}").write_bytes(data)
        profile = f"-env:UserInstallation={Path(_profile().name).as_uri()}"
        command = ["soffice", profile, "--headless", "--convert-to", target, "--outdir", "out"]
        subprocess.run([*command, f"in.{extension}"], cwd=folder, capture_output=True, check=True)
        made = list(Path(folder, "out").glob("*"))
        assert made, f"LibreOffice could not open the {extension}, or lacks the program for it"
        return made[0].read_bytes()


@cache
def _profile():
    return tempfile.TemporaryDirectory()
