import threading

from quire_limits.files import create_atomically, write_atomically


def test_a_file_that_is_briefly_open_is_replaced(tmp_path):
    path = tmp_path / "note"
    path.write_bytes(b"old")
    closing = threading.Timer(0.1, path.open("rb").close)
    closing.start()
    write_atomically(path, b"new")
    closing.join()
    assert path.read_bytes() == b"new"


def test_a_taken_name_is_left_as_it_is(tmp_path):
    assert create_atomically(tmp_path / "note", b"first")
    assert not create_atomically(tmp_path / "note", b"second")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"first"]
