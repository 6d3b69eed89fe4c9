"""Tracked changes: marking what is inserted and what is deleted, for a reviewer to accept."""

from collections.abc import Iterable

from quire_model.writing import Reviser
from quire_worker.formats.docx.walker import REMOVED
from quire_worker.formats.docx.write.file import WordFile
from quire_worker.formats.docx.xml import detach, is_inside, properties_of, put, w
from quire_worker.ooxml.package import Xml
from quire_worker.ooxml.xml import M, W

_DELETED_TAGS = {W + "t": W + "delText", W + "instrText": W + "delInstrText"}


class Tracker:
    def __init__(self, file: WordFile, reviser: Reviser) -> None:
        self._file = file
        self._reviser = reviser

    def revision(self, kind: str) -> Xml:
        return w(
            kind, id=next(self._file.ids), author=self._reviser.author, date=self._reviser.date
        )

    def mark_runs(self, runs: Iterable[Xml], kind: str) -> None:
        """Wrap runs as inserted (`ins`) or deleted (`del`). Neighbours share one revision."""
        wrapper = None
        for run in runs:
            if kind == "del":
                if is_inside(run, *REMOVED):
                    continue
                if self._withdraw(run):
                    continue
                for text in run.iterchildren(*_DELETED_TAGS):
                    text.tag = _DELETED_TAGS[str(text.tag)]
            if wrapper is None or run.getprevious() is not wrapper:
                run.addprevious(wrapper := self.revision(kind))
            wrapper.append(run)

    def mark_content(self, nodes: Iterable[Xml], kind: str) -> None:
        """Mark runs and equations, with the text of the boxes that they anchor."""
        nodes = list(nodes)
        self.mark_blocks([p for it in nodes for p in it.findall(f".//{W}txbxContent")], kind)
        self.mark_runs(nodes, kind)

    def mark_blocks(self, blocks: Iterable[Xml], kind: str) -> None:
        for block in blocks:
            # Inner runs first: once a box's run is deleted, those in the box would pass for it.
            runs = list(block.iter(W + "r", M + "r"))
            self.mark_runs(sorted(runs, key=lambda it: not is_inside(it, W + "txbxContent")), kind)
            self._file.shown.forget([block])
            for paragraph in block.iter(W + "p"):
                # A deleted section break would give the text before it another page setup.
                if paragraph.find(f"{W}pPr/{W}sectPr") is None:
                    self.mark_end(paragraph, kind)
            for row in block.iter(W + "tr"):
                self._mark(row, "trPr", kind)

    def mark_end(self, paragraph: Xml, kind: str) -> None:
        """Mark the paragraph's end, without which accepting or rejecting leaves an empty line."""
        self._mark(properties_of(paragraph, "pPr"), "rPr", kind)

    def _withdraw(self, run: Xml) -> bool:
        """Remove a run that this author inserted, as Word does. Return whether it was one."""
        parent = run.getparent()
        if parent is None or parent.tag != W + "ins":
            return False
        if parent.get(W + "author") != self._reviser.author:
            return False
        detach(run if len(parent) > 1 else parent)
        return True

    def _mark(self, holder: Xml, tag: str, kind: str) -> None:
        properties = holder.find(W + tag)
        if properties is None:
            properties = put(holder, w(tag))
        if properties.find(W + kind) is None and properties.find(W + "moveFrom") is None:
            put(properties, self.revision(kind))
