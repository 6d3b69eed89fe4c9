"""A progress bar on a terminal: over files when there are several, else over pages."""

import sys
from typing import Any, Self


class ProgressBar:
    def __init__(self, *, shown: bool) -> None:
        self._bar: Any = None
        self._counts_files = False
        if shown and sys.stderr.isatty():
            from tqdm import tqdm

            self._bar = tqdm(total=0, unit="page", leave=False, delay=0.5)

    def count_files(self, total: int) -> None:
        if self._bar is not None and total > 1:
            self._counts_files = True
            self._bar.total, self._bar.unit = total, "file"

    def finish_file(self) -> None:
        if self._counts_files:
            self._bar.update()

    def count_pages(self, found: int, finished: int) -> None:
        if self._bar is not None and not self._counts_files:
            self._bar.total += found
            self._bar.update(finished)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()
