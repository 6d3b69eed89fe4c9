"""What differs between the seeded run of the test suite and a round of `python -m tests.fuzz`."""

import hashlib
import os
import re
import traceback
from contextlib import contextmanager
from pathlib import Path

from hypothesis import Phase, settings

FINDINGS_VARIABLE = "FUZZ_FINDINGS"
FINDINGS = os.environ.get(FINDINGS_VARIABLE)
_LONG_RUN_FACTOR = 5  # So that a round spends little of its time starting up.


def examples(count, *, shrink=True):
    """Shrinking takes hundreds of tries, which is too many where each needs a worker."""
    return settings(
        max_examples=count * (_LONG_RUN_FACTOR if FINDINGS else 1),
        derandomize=not FINDINGS,
        phases=[Phase.explicit, Phase.generate, *[Phase.shrink] * shrink],
    )


@contextmanager
def kept_if_failing(name, data):
    """In a long run, save one input for each way of failing, and go on."""
    try:
        yield
    except Exception:
        if not FINDINGS:
            raise
        report = traceback.format_exc()
        places = re.findall(r'File ".*", line \d+', report)
        stem = hashlib.sha256("".join(places).encode()).hexdigest()[:8]
        Path(FINDINGS, f"{stem}-{name}").write_bytes(data)
        Path(FINDINGS, f"{stem}.failure").write_text(report, "utf-8", "backslashreplace")
