import os
import sys
from pathlib import PurePosixPath, PureWindowsPath

import pytest

from quire_limits import paths
from quire_limits.path_rules import forbidden_form, is_too_broad, lies_in
from quire_limits.paths import PathPolicy
from quire_model.errors import QuireError

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs links or pipes")


@pytest.fixture
def tree(tmp_path):
    for name in ("root/a b.pdf", "root/private/p.pdf", "second/s.pdf", "root-2/outside.pdf"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(b"content")
    return tmp_path.resolve()


@pytest.fixture
def policy(tree):
    return PathPolicy([tree / "root", tree / "second"], [tree / "root/private"])


def code_of(action, *arguments):
    with pytest.raises(QuireError) as caught:
        action(*arguments)
    return caught.value.code


def test_nothing_is_reachable_without_a_root_and_the_refusal_names_the_flag(tree):
    with pytest.raises(QuireError, match="--allow-root"):
        PathPolicy().resolve(tree / "root/a b.pdf")


def test_every_spelling_of_a_path_finds_it(policy, tree, monkeypatch):
    monkeypatch.setenv("HOME", str(tree))
    monkeypatch.setenv("USERPROFILE", str(tree))
    file = tree / "root/a b.pdf"
    spellings = [file, "a b.pdf", f'"{file}"', file.as_uri(), "~/root/a b.pdf", "../root/a b.pdf"]

    assert {policy.resolve(spelled) for spelled in spellings} == {file}
    assert policy.resolve("s.pdf") == tree / "second/s.pdf"


@pytest.mark.parametrize(
    "spelled", ["../root-2/outside.pdf", "../root-2/absent.pdf", "/absent.pdf", "a\0.pdf"]
)
def test_a_refusal_does_not_tell_whether_the_file_exists(policy, spelled):
    assert code_of(policy.resolve, spelled) == "path_denied"


def test_a_deny_root_beats_unrestricted_access(tree):
    policy = PathPolicy(deny_roots=[tree / "root/private"], unrestricted=True)

    assert policy.resolve(tree / "root-2/outside.pdf").exists()
    assert code_of(policy.resolve, tree / "root/private/p.pdf") == "path_denied"


def test_a_missing_file_inside_a_root_is_not_found(policy):
    assert code_of(policy.resolve, "absent.pdf") == "source_not_found"
    assert code_of(policy.resolve, "x" * 5000) == "source_not_found"


@posix_only
def test_links_cannot_lead_out(policy, tree):
    (tree / "root/link.pdf").symlink_to(tree / "root-2/outside.pdf")
    (tree / "root/folder").symlink_to(tree / "root-2")

    assert code_of(policy.resolve, tree / "root/link.pdf") == "path_denied"
    assert code_of(policy.resolve_for_writing, "folder/new.docx") == "path_denied"


@posix_only
@pytest.mark.parametrize("way", ["loop/../link", "loop/x/../../link", "through", "ping"])
@pytest.mark.parametrize("rest", ["", "/outside.pdf", "/absent.pdf"])
def test_a_loop_of_links_is_no_way_out(policy, tree, way, rest):
    links = {"loop": "loop", "link": "../root-2", "through": "loop/../link"}
    for name, target in (links | {"ping": "loop/../pong", "pong": "loop/../ping"}).items():
        (tree / "root" / name).symlink_to(target)

    assert code_of(policy.resolve, tree / "root" / (way + rest)) == "path_denied"
    assert code_of(policy.resolve_for_writing, way + rest) == "path_denied"


@pytest.mark.parametrize("typed", ["Vertr\u00e4ge", "Vertra\u0308ge", "VERTR\u00c4GE"])
@pytest.mark.parametrize("stored", ["Vertr\u00e4ge", "Vertra\u0308ge"])
def test_a_deny_root_holds_however_it_was_typed(tree, typed, stored):
    (tree / stored).mkdir()
    (tree / stored / "a.pdf").touch()
    policy = PathPolicy([tree], [tree / typed])

    for name in (typed, stored):
        assert code_of(policy.resolve, f"{name}/a.pdf") == "path_denied"
        assert code_of(policy.resolve_for_writing, f"{name}/b.docx") == "path_denied"


@pytest.mark.skipif(sys.platform != "linux", reason="needs names that differ only in spelling")
def test_a_folder_that_only_looks_like_a_root_is_another_folder(tree, monkeypatch):
    root, *twins = (tree / name for name in ("B\u00fcro", "Bu\u0308ro", "b\u00fcro"))
    for folder in (root, *twins):
        folder.mkdir()
        (folder / "a.pdf").touch()
    policy = PathPolicy([root])

    assert [code_of(policy.resolve, twin / "a.pdf") for twin in twins] == ["path_denied"] * 2
    assert PathPolicy([tree], [root]).allows(twins[1])
    monkeypatch.setattr(os.path, "samestat", lambda *_: True)  # As macOS would answer.
    assert all(policy.allows(twin / "a.pdf") for twin in twins)
    assert not PathPolicy([tree], [root]).allows(twins[1])


def test_a_name_is_found_as_typed_and_written_into_the_folder_that_exists(policy, tree):
    folder = tree / "root/Bu\u0308ro"
    folder.mkdir()
    for file in (folder / "u\u0308.pdf", tree / "root/ a b.pdf"):
        file.touch()

    assert policy.resolve("B\u00fcro/\u00fc.pdf").samefile(folder / "u\u0308.pdf")
    assert policy.resolve_for_writing("B\u00fcro/new.docx").parent.samefile(folder)
    assert policy.resolve(" a b.pdf").name == " a b.pdf"
    assert policy.resolve(" s.pdf").name == "s.pdf"


def test_a_mapped_drive_allows_its_own_folder_of_the_share_and_no_more(monkeypatch):
    def on_share(path):
        return PureWindowsPath(str(path).replace("M:", r"\\server\share"))

    monkeypatch.setattr(paths, "Path", PureWindowsPath)
    monkeypatch.setattr(paths, "real_path", on_share)
    file = on_share(r"M:\docs\a.pdf")
    mapped = PathPolicy([r"M:\docs"], unrestricted=True)

    assert mapped.allows(file)
    assert "--allow-unc" in mapped.objection(on_share(r"M:\other\a.pdf"))
    assert "stream" in mapped.objection(on_share(r"M:\docs\a.pdf:x"))
    assert "--allow-unc" in PathPolicy([file.parent]).objection(file)


@posix_only
def test_a_folder_swapped_for_a_link_after_the_check_is_refused(policy, tree):
    checked = policy.resolve("s.pdf")
    (tree / "root-2/s.pdf").write_bytes(b"secret")
    (tree / "second").rename(tree / "moved")
    (tree / "second").symlink_to(tree / "root-2")

    assert code_of(policy.open, checked) == "path_denied"


@posix_only
def test_a_pipe_is_refused_without_blocking(policy, tree):
    os.mkfifo(tree / "root/pipe.pdf")

    assert code_of(policy.open, policy.resolve("pipe.pdf")) == "path_denied"


def test_the_size_limit_is_exact(policy):
    file = policy.resolve("a b.pdf")

    assert policy.read(file, 7, "LIMIT") == b"content"
    assert code_of(policy.read, file, 6, "LIMIT") == "document_too_large"


def test_a_name_is_short_only_where_it_resolves_back(policy, tree):
    (tree / "second/a b.pdf").touch()

    assert policy.shortest_name(tree / "root/a b.pdf") == "a b.pdf"
    assert policy.shortest_name(tree / "second/a b.pdf") == str(tree / "second/a b.pdf")


@pytest.mark.parametrize(
    ("spelled", "cause"),
    [
        (r"C:\docs\CON", "reserves"),
        (r"C:\docs\nul.pdf", "reserves"),
        (r"C:\docs\COM1 .tar.gz\a.pdf", "reserves"),
        (r"C:\docs\lpt²", "reserves"),
        (r"C:\docs\a.pdf:secret", "stream"),
        (r"C:\docs\a.pdf::$DATA", "stream"),
        (r"\\.\PhysicalDrive0", "device"),
        (r"\\?\C:\docs\a.pdf", "device"),
        ("//?/C:/docs/a.pdf", "device"),
        (r"\??\C:\docs\a.pdf", "device"),
        (r"\\server\share\a.pdf", "--allow-unc"),
        ("//server/share/a.pdf", "--allow-unc"),
        (r"C:\docs\private.\a.pdf", "dot or a space"),
    ],
)
def test_windows_forms_that_are_refused(spelled, cause):
    assert cause in forbidden_form(PureWindowsPath(spelled), allow_unc=False)


@pytest.mark.parametrize("spelled", [r"C:\docs\console.pdf", r"..\com10.pdf", r"\\server\share\a"])
def test_windows_forms_that_are_fine(spelled):
    assert forbidden_form(PureWindowsPath(spelled), allow_unc=True) is None


@pytest.mark.parametrize("spelled", ["/dev/zero", "/proc/self/environ", "/sys/kernel"])
def test_kernel_files_are_refused(spelled):
    assert "kernel" in forbidden_form(PurePosixPath(spelled), allow_unc=False)


def test_windows_ignores_case_and_separators_and_posix_does_not():
    assert lies_in(PureWindowsPath("c:/DOCS/a.pdf"), PureWindowsPath(r"C:\Docs"))
    assert not lies_in(PureWindowsPath(r"C:\Docs2\a.pdf"), PureWindowsPath(r"C:\Docs"))
    assert not lies_in(PureWindowsPath(r"D:\Docs\a.pdf"), PureWindowsPath(r"C:\Docs"))
    assert not lies_in(PurePosixPath("/DOCS/a.pdf"), PurePosixPath("/docs"))


@pytest.mark.parametrize(
    ("kind", "home", "broad", "narrow"),
    [
        (PurePosixPath, "/home/a", ["/", "/home", "/home/a", "/home/b", "/usr"], ["/home/a/work"]),
        (PureWindowsPath, "C:/Users/a", ["D:/", "c:/users/A", "C:/Windows/System32"], ["D:/work"]),
    ],
)
def test_homes_drives_and_system_folders_are_too_broad_to_assume(kind, home, broad, narrow):
    assert [name for name in broad + narrow if is_too_broad(kind(name), kind(home))] == broad
