"""Reads a workbook of either generation, since each is often saved under the other's name."""

from collections.abc import Iterator

from quire_model.jobs import Picture, RenderPlace, Trace, TraceCells
from quire_model.parts import Entry
from quire_worker.flow.findings import Findings
from quire_worker.formats.flow_reader import FlowReader
from quire_worker.formats.xlsx.compute.recalculation import fill_in
from quire_worker.formats.xlsx.compute.stored import may_lack_results
from quire_worker.formats.xlsx.compute.tracing import trace
from quire_worker.formats.xlsx.read.workbook import read_xlsx
from quire_worker.formats.xlsx.write.workbook import Workbook
from quire_worker.ooxml.opening import open_package
from quire_worker.ooxml.package import COMPOUND_FILE_SIGNATURE, Package


class Reader(FlowReader):
    def entries(self, data: bytes, findings: Findings) -> Iterator[Entry]:
        if not data.startswith(b"PK") and _is_export(data):
            from quire_worker.formats.xls.exports import read_export

            return read_export(data, findings)
        package = open_package(data, self.max_bytes, "xlsx", findings)
        if may_lack_results(package):
            self._compute(package, findings)
        return read_xlsx(package, findings)

    def draw(self, job: RenderPlace) -> Picture | None:
        from quire_worker.formats.xlsx.drawing import draw_range

        data = self.path.read_bytes()
        if not (job.sheet and data.startswith(b"PK")):
            return None
        package = Package(data, self.max_bytes)
        if may_lack_results(package):
            self._compute(package, Findings())
        return draw_range(package, job.sheet, job)

    def trace(self, job: TraceCells) -> Iterator[Trace]:
        yield trace(Workbook(Package(self.path.read_bytes(), self.max_bytes)), job)

    def _compute(self, package: Package, findings: Findings) -> None:
        """Give the package, which is never saved, the results that its writer left out."""
        book = Workbook(package, self.announce)
        if fill_in(book, timeless=True) and any(sheet.changed for sheet in book.sheets()):
            findings.warn(
                "computed_formulas",
                "The file stores no results for some formulas, so Quire has computed them.",
            )
        book.flush()


def _is_export(data: bytes) -> bool:
    """Tell an older workbook, markup or delimited text from what is no sheet at all."""
    start = data[:4096].replace(b"\0", b"")
    is_text = not any(sign in start for sign in b"\1\2\3\4\5\6")
    return data.startswith(COMPOUND_FILE_SIGNATURE) or (
        is_text and any(it in start for it in b"<\t;,")
    )
