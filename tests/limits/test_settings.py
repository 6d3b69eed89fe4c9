from argparse import ArgumentParser

import pytest

from quire_limits.settings_input import add_flags, load_settings
from quire_model.errors import QuireError


def load(*words, **variables):
    parser = ArgumentParser()
    add_flags(parser)
    return load_settings(variables, parser.parse_args(words))


def test_a_flag_replaces_its_variable_and_root_flags_add_up():
    settings = load("--allow-root", "a", "b", "--allow-root", "c", QUIRE_ALLOW_ROOTS_JSON='["x"]')

    assert settings.allow_roots == ("a", "b", "c")


def test_the_old_prefix_and_the_unprefixed_names_work():
    settings = load(
        PDF_DECOMPILER_MAX_PAGES="7",
        PDF_DECOMPILER_CACHE_MODE="none",
        QUIRE_CACHE_MODE="ephemeral",
        PDF_DECOMPILER_TIMING="true",
        PDF_DECOMPILER_CACHE_RETENTION_DAYS="0",
        READ_DOC_MAX_BYTES="99",
        QUIRE_CACHE_DIR="",
    )

    assert (settings.max_pages, settings.cache_mode, settings.timing) == (7, "ephemeral", True)
    assert (settings.cache_retention_days, settings.read_doc_max_bytes) == (0, 99)
    assert settings.cache_dir is None


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("QUIRE_MAX_PAGES", "0"),
        ("QUIRE_MAX_PAGES", "many"),
        ("QUIRE_CACHE_RETENTION_DAYS", "nan"),
        ("QUIRE_CACHE_RETENTION_DAYS", "inf"),
        ("QUIRE_MARKDOWN_TIMEOUT_MS", "120001"),
        ("QUIRE_CACHE_MODE", "forever"),
        ("QUIRE_ALLOW_ROOTS_JSON", "/not/json"),
        ("QUIRE_ALLOW_ROOTS_JSON", '[""]'),
        ("QUIRE_OCR_LANGUAGE", "eng; rm"),
        ("QUIRE_DEBUG", "perhaps"),
    ],
)
def test_a_bad_value_is_named(name, value):
    with pytest.raises(QuireError, match=name):
        load(**{name: value})
