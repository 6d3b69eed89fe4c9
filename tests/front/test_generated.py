import json

import jsonschema

from scripts.generate import ROOT, generated_files


def test_schemas_and_the_configuration_page_are_current():
    expected = dict(generated_files())

    stale = [
        p.name for p, text in expected.items() if not p.exists() or p.read_text("utf-8") != text
    ]
    assert not stale, "run `make generate`"
    assert set((ROOT / "schemas").iterdir()) <= set(expected)


def test_the_schemas_are_draft_07():
    for path in (ROOT / "schemas").iterdir():
        jsonschema.Draft7Validator.check_schema(json.loads(path.read_text("utf-8")))
