"""Reads a workbook of either generation, since each is often saved under the other's name."""

from collections.abc import Iterator

from quire_model.parts import Entry
from quire_worker.flow.findings import Findings
from quire_worker.flow.reader import FlowReader
from quire_worker.formats.xlsx.read.workbook import read_xlsx
from quire_worker.ooxml.opening import open_package
from quire_worker.ooxml.package import COMPOUND_FILE_SIGNATURE


class Reader(FlowReader):
    def entries(self, data: bytes, findings: Findings) -> Iterator[Entry]:
        if _is_binary_workbook(data):
            from quire_worker.formats.xls.workbook import read_xls

            return read_xls(data, findings)
        return read_xlsx(open_package(data, self.max_bytes, "xlsx", findings), findings)


def _is_binary_workbook(data: bytes) -> bool:
    return data.startswith(COMPOUND_FILE_SIGNATURE) and not any(
        stream.encode("utf-16-le") in data for stream in ("EncryptedPackage", "WordDocument")
    )
