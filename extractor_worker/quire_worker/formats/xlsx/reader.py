"""Reads a workbook of either generation, since each is often saved under the other's name."""

from collections.abc import Iterator

from quire_model.jobs import Trace, TraceCells
from quire_model.parts import Entry
from quire_worker.flow.findings import Findings
from quire_worker.flow.reader import FlowReader
from quire_worker.formats.xlsx.compute.recalculation import fill_in
from quire_worker.formats.xlsx.compute.stored import may_lack_results
from quire_worker.formats.xlsx.compute.tracing import trace
from quire_worker.formats.xlsx.read.workbook import read_xlsx
from quire_worker.formats.xlsx.write.workbook import Workbook
from quire_worker.ooxml.opening import open_package
from quire_worker.ooxml.package import COMPOUND_FILE_SIGNATURE, Package


class Reader(FlowReader):
    def entries(self, data: bytes, findings: Findings) -> Iterator[Entry]:
        if _is_binary_workbook(data):
            from quire_worker.formats.xls.workbook import read_xls

            return read_xls(data, findings)
        package = open_package(data, self.max_bytes, "xlsx", findings)
        if may_lack_results(package):
            self._compute(package, findings)
        return read_xlsx(package, findings)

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


def _is_binary_workbook(data: bytes) -> bool:
    return data.startswith(COMPOUND_FILE_SIGNATURE) and not any(
        stream.encode("utf-16-le") in data for stream in ("EncryptedPackage", "WordDocument")
    )
