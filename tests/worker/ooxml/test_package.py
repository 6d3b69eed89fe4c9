import io
import zipfile

import pytest

from quire_model.errors import QuireError
from quire_worker.ooxml.package import COMPOUND_FILE_SIGNATURE, Package
from tests.worker.formats.docx.samples import edit, parts, write

SOURCE = write("Some text").data


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (COMPOUND_FILE_SIGNATURE, "OFFICE_OLD_FORMAT"),
        (COMPOUND_FILE_SIGNATURE + "EncryptedPackage".encode("utf-16-le"), "OFFICE_ENCRYPTED"),
        (b"%PDF-1.7", "NOT_AN_OFFICE_FILE"),
        (SOURCE[:500], "OFFICE_DAMAGED"),
        (zipped({"big": bytes(200_000)}), "OFFICE_TOO_LARGE"),
        (zipped({"[Content_Types].xml": '<!DOCTYPE a [<!ENTITY e "x">]><a/>'}), "OFFICE_DAMAGED"),
    ],
    ids=["old", "encrypted", "pdf", "cut", "bomb", "entities"],
)
def test_a_bad_package_is_refused_by_its_cause(data, code):
    with pytest.raises(QuireError) as refusal:
        Package(data, max_bytes=100_000).content_type("a.xml")

    assert refusal.value.code == code


def test_a_password_on_restricted_editing_is_honoured():
    def restricted(attributes):
        rule = b'<w:documentProtection w:enforcement="1" %s/><w:compat>' % attributes
        members = parts(SOURCE)
        members["word/settings.xml"] = members["word/settings.xml"].replace(b"<w:compat>", rule)
        return edit(zipped(members), {"action": "append", "content": "More"})

    with pytest.raises(QuireError, match="password"):
        restricted(b'w:edit="readOnly" w:hash="x"')
    assert "no password" in restricted(b'w:edit="forms"').warnings[0]
    assert b"<w:ins " in parts(restricted(b'w:edit="trackedChanges"').data)["word/document.xml"]


def test_a_strict_file_stays_strict():
    def strict(part):
        for family in (b"wordprocessingml", b"officeDocument"):
            old = b"http://schemas.openxmlformats.org/%s/2006/" % family
            part = part.replace(old, b"http://purl.oclc.org/ooxml/%s/" % family)
        return part

    before = {name: strict(part) for name, part in parts(SOURCE).items()}

    after = parts(
        edit(zipped(before), {"action": "append", "content": "- New[^a]\n\n[^a]: N"}).data
    )

    assert b"New" in after["word/document.xml"]
    assert all(strict(part) == part for part in after.values())
    assert after["word/settings.xml"] == before["word/settings.xml"]
