import logging

import pytest

from tests.support.tls import tls_server


@pytest.fixture
def server(tmp_path_factory, monkeypatch, caplog):
    """A TLS server on loopback. No test that uses it may leave a secret in any log."""
    caplog.set_level(logging.DEBUG)
    with tls_server(None, tmp_path_factory.mktemp("tls"), monkeypatch) as running:
        yield running
    formatter = logging.Formatter()
    assert not [r for r in caplog.get_records("call") if "5ecret" in formatter.format(r)]
