"""What a reader learns about a document beside its elements."""

from quire_model.parts import Metadata, Notice, Sheet

MAX_WARNINGS = 50


class Findings:
    """Complete once the reader's entries have run out."""

    def __init__(self) -> None:
        self.metadata = Metadata()
        self.opening_title: str | None = None
        self.sheets: list[Sheet] = []
        self.warnings: list[Notice] = []

    def warn(self, code: str, message: str) -> None:
        notice = Notice(code=code, message=message[:1000])
        if len(self.warnings) < MAX_WARNINGS and notice not in self.warnings:
            self.warnings.append(notice)
