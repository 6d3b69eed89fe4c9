"""The edits that can be made to an open DOCX file."""

from collections.abc import Sequence

from quire_model.errors import Code, QuireError
from quire_model.writing import Edit, EditDocument, Outcome
from quire_worker.compose.content import Content, Paragraph, Run
from quire_worker.compose.pictures import load_pictures
from quire_worker.formats.docx.blocks import children_among, is_copy
from quire_worker.formats.docx.revisions import ADDED, TAKEN, changes_in, tally
from quire_worker.formats.docx.walker import live_runs
from quire_worker.formats.docx.write.comments import Commenter
from quire_worker.formats.docx.write.file import WordFile
from quire_worker.formats.docx.write.filling import fill
from quire_worker.formats.docx.write.looks import Looks
from quire_worker.formats.docx.write.matches import Match, is_named
from quire_worker.formats.docx.write.removal import clear_body, refuse_cut_fields, remove_blocks
from quire_worker.formats.docx.write.render import Renderer
from quire_worker.formats.docx.write.replaced import Replaced
from quire_worker.formats.docx.write.restyle import restyle
from quire_worker.formats.docx.write.rows import hand_down_merges, new_row
from quire_worker.formats.docx.write.sections import room_at
from quire_worker.formats.docx.write.settling import chosen_changes, parts_with_changes, settle
from quire_worker.formats.docx.write.shown import paragraphs_in
from quire_worker.formats.docx.write.targets import Targets, cell_at
from quire_worker.formats.docx.write.text import replace_matches
from quire_worker.formats.docx.write.tracking import Tracker
from quire_worker.formats.docx.xml import drop, is_inside, w
from quire_worker.ooxml.package import Xml
from quire_worker.ooxml.xml import W

MAX_TITLE_CHARS = 150


class Editor:
    def __init__(self, file: WordFile, job: EditDocument, tracker: Tracker | None) -> None:
        self._file = file
        self._shown = file.shown
        self._blocks = file.shown.blocks
        self._job = job
        self._targets = Targets(file)
        self._tracker = tracker
        self._looks = Looks(file, self._blocks, job.preset if job.impose_preset else None)
        self._renderer = Renderer(file, self._looks, job.preset, load_pictures(job.supplies.images))
        self._last_inserted: dict[Xml, Xml] = {}  # By the block that it was put after.
        self._replaced = Replaced(self._shown)

    def apply(self, edit: Edit, content: Content) -> Outcome:
        self._replaced = Replaced(self._shown)
        outcome = self._replaced.added_to(self._apply(edit, content))
        if edit.action != "replace-text":
            self._targets.forget_paragraphs()
        return outcome

    def _apply(self, edit: Edit, content: Content) -> Outcome:
        blocks = self._targets.blocks(edit)
        if not all(self._file.body in block.iterancestors() for block in blocks):
            raise QuireError(Code.EDIT_NO_MATCH, "An earlier edit of this call removed the target.")
        if edit.cells or (edit.action == "delete" and edit.row):
            return self._edit_row(edit, self._table_among(blocks))
        match edit.action:
            case "accept" | "reject":
                return self._settle(edit, blocks)
            case "fill":
                count = fill(self._file, edit.fields, self._tracker)
                description = f"Filled {len(edit.fields)} field(s) in {count} place(s)"
                return Outcome(description=description, matches=count)
            case "append":
                self._append(content, edit.add_separator)
                return _written("Appended", content)
            case "replace":
                return self._replace_body(content)
            case "style":
                count = restyle(self._file, self._job.preset)
                description = f"Gave {count} paragraph(s) the {self._job.preset.name} preset"
                return Outcome(description=description, paragraphs=count)
            case "preview":
                return Outcome(description="Nothing is changed")
            case "replace-text":
                return self._replace_text(edit, blocks)
            case "comment":
                return self._comment(edit, blocks)
            case "set-cell":
                return self._set_cell(edit, blocks, content)
            case _:
                return self._edit_blocks(edit, blocks, content)

    def _append(self, content: Content, add_separator: bool) -> None:
        last = self._blocks[-1] if self._blocks else None
        neighbour = None if last is None or add_separator else self._looks.of(last)
        new = self._renderer.render(content, room_at(self._file, None), neighbour)
        if add_separator or (last is not None and last.tag == new[0].tag == W + "tbl"):
            new.insert(0, w("p"))
        for block in new:
            self._file.last_section.addprevious(block)
        self._track_insertion(new)

    def _replace_body(self, content: Content) -> Outcome:
        if not self._tracker and self._file.body.find(f".//{W}pPr/{W}sectPr") is not None:
            content.warn("The old body had several sections. The new one has the last one's setup.")
        # Rendered first, while the old text still shows how the file looks.
        new = self._renderer.render(content, room_at(self._file, None))
        self._replaced.note_blocks(list(self._file.body))
        clear_body(self._file, self._tracker)
        for block in new:
            self._file.last_section.addprevious(block)
        self._track_insertion(new)
        return _written("Replaced the body with", content)

    @property
    def warnings(self) -> list[str]:
        return self._targets.warnings

    def _replace_text(self, edit: Edit, blocks: list[Xml]) -> Outcome:
        if edit.row:
            blocks = [self._targets.row(self._table_among(blocks), edit.row)]
        matches = self._targets.matches(blocks, edit.find or "", edit.count)
        outcome = self._matched("Replaced the text", matches)
        self._replaced.note_matches(matches)
        replace_matches(self._shown, matches, edit.text or "", self._tracker, edit.find)
        touched = dict.fromkeys(match.paragraph for match in matches)
        if emptied := [it for it in touched if self._is_emptied_item(it)]:
            self._remove(emptied)
            self._targets.forget_paragraphs()
            outcome.description += f", and removed {len(emptied)} emptied list item(s)"
        return outcome

    def _is_emptied_item(self, paragraph: Xml) -> bool:
        has_others = any(
            it.tag == W + "p"
            for it in (paragraph.getprevious(), paragraph.getnext())
            if it is not None
        )
        return (
            not any(part.strip() for part in self._shown.wording(paragraph)[:2])
            and self._file.styles.paragraph(paragraph).is_listed
            and _is_text(paragraph)
            and (has_others or not is_inside(paragraph, W + "tc", W + "sdt", W + "txbxContent"))
        )

    def _settle(self, edit: Edit, blocks: list[Xml]) -> Outcome:
        changes, accept = chosen_changes(self._file, edit, blocks), edit.action == "accept"
        count, listed = tally(changes)
        gone = (it for it in changes if it.marks[0].tag in (TAKEN if accept else ADDED))
        self._replaced.note_lines(it.text for it in gone if not is_copy(it.marks[0]))
        settle(self._file, [mark for it in changes for mark in it.marks], accept)
        left = sum(
            len(changes_in(it, self._shown.all_pieces)) for it in parts_with_changes(self._file)
        )
        description = f"{edit.action.title()}ed {count} change(s) ({listed}); {left} remain"
        return Outcome(description=description, matches=count)

    def _edit_row(self, edit: Edit, table: Xml) -> Outcome:
        row = self._targets.row(table, edit.row)
        place = (
            f"{f'row {edit.row}' if edit.row else 'the last row'} of {self._targets.place(table)}"
        )
        if edit.action == "delete":
            is_only = len(list(children_among(table, W + "tr"))) == 1
            if not self._tracker:
                hand_down_merges(table, row)
            self._remove([table if is_only else row])
            return Outcome(description=f"Deleted {place}", matches=1)
        before = edit.position != "after"
        new = new_row(table, row, before, edit.cells)
        row.addprevious(new) if before else self._last_inserted.get(row, row).addnext(new)
        self._last_inserted |= {} if before else {row: new}
        self._track_insertion([new])
        return Outcome(description=f"Inserted a row {'before' if before else 'after'} {place}")

    def _comment(self, edit: Edit, blocks: list[Xml]) -> Outcome:
        commenter = Commenter(self._file, self._job.reviser)
        if edit.reply_to is not None:
            commenter.answer(edit.reply_to, edit.text, edit.resolve)
            done = ["replied to"] * bool(edit.text)
            done += [] if edit.resolve is None else ["resolved" if edit.resolve else "reopened"]
            description = f"{' and '.join(done).capitalize()} comment {edit.reply_to}"
            return Outcome(description=description, matches=1)
        if edit.find is None:
            marked = blocks[:1] if edit.section else blocks
            own = [p for p in paragraphs_in(marked) if not is_inside(p, W + "txbxContent")]
            commenter.on_paragraphs(own[0], own[-1], edit.text or "")
            return Outcome(description=f"Commented on {self._span(marked)}", matches=1)
        matches = self._targets.matches(blocks or [self._file.body], edit.find, edit.count)
        for match in matches:
            if box := list(match.paragraph.iterancestors(W + "p")):  # Word allows none in a box.
                if not is_copy(match.paragraph):
                    commenter.on_paragraphs(box[-1], box[-1], edit.text or "")
            else:
                commenter.on_text(match, edit.text or "")
        return self._matched("Commented", matches)

    def _table_among(self, blocks: list[Xml]) -> Xml:
        tables = [block for block in blocks or self._blocks if block.tag == W + "tbl"]
        if len(tables) != 1:
            places = ", ".join(map(self._targets.place, tables[:20]))
            raise QuireError(
                Code.EDIT_AMBIGUOUS if tables else Code.EDIT_NO_MATCH,
                f"There are {len(tables)} tables there{f': {places}' if tables else ''}. Give "
                "the `anchor` of one table.",
            )
        return tables[0]

    def _set_cell(self, edit: Edit, blocks: list[Xml], content: Content) -> Outcome:
        table = self._table_among(blocks)
        row = self._targets.row(table, edit.row or 0)
        if row.find(f"{W}trPr/{W}del") is not None:
            raise QuireError(
                Code.EDIT_REFUSED,
                f"Row {edit.row} is a tracked deletion, so the text would go with it. Count such "
                "rows too, or reject that change first.",
            )
        cell = cell_at(table, row, edit.column or 0)
        old = [p for p in cell.iter(W + "p") if not is_inside(p, W + "txbxContent")]
        if cell.find(f".//{W}tbl") is not None or not old:
            raise QuireError(
                Code.EDIT_REFUSED, "The cell holds a table. Use replace-text on its text."
            )
        self._rewrite(old, content)
        place = f"row {edit.row}, column {edit.column} of {self._targets.place(table)}"
        return Outcome(description=f"Set {place}", matches=1)

    def _rewrite(self, old: list[Xml], content: Content) -> None:
        """Put one paragraph's text in place of these paragraphs, in their formatting."""
        block = content.blocks[0]
        assert isinstance(block, Paragraph)
        refuse_cut_fields(old)
        kept, before = old[-1], self._shown.of(old[-1])
        is_plain = all(isinstance(run, Run) and run == Run(run.text) for run in block.inlines)
        if len(old) == 1 and before and is_plain and self._can_reword(kept, block.text):
            self._replaced.note_matches([Match(kept, 0, len(before))])
            replace_matches(self._shown, [Match(kept, 0, len(before))], block.text, self._tracker)
            return
        new = self._renderer.paragraph_like(block, self._looks.of(old[0]), content)
        drop(new, "pPr")
        self._remove(old[:-1])
        self._replaced.note_blocks([kept])
        equations = [piece.run for piece in self._shown.pieces(kept) if piece.kind == "equation"]
        runs, added = [*live_runs(kept), *equations], list(new.iter(W + "r"))
        kept.extend(list(new))
        if self._tracker:
            self._tracker.mark_runs(runs, "del")
            self._tracker.mark_runs(added, "ins")
        else:
            remove_blocks(runs)
        self._shown.forget([kept])

    def _can_reword(self, paragraph: Xml, text: str) -> bool:
        """Whether changing its words alone would leave a paragraph with just this text."""
        drawn = (p for p in self._shown.pieces(paragraph) if p.kind in ("equation", "form"))
        return not self._shown.wording(paragraph).hidden and all(is_named(p, text) for p in drawn)

    def _edit_blocks(self, edit: Edit, blocks: list[Xml], content: Content) -> Outcome:
        if edit.find is not None:
            blocks = self._block_with_text(edit, blocks)
        is_section, span = edit.section is not None and edit.find is None, self._span(blocks)
        if edit.action == "delete":
            self._remove(blocks)
            return Outcome(description=f"Deleted {span}", matches=len(blocks))
        if edit.action == "insert":
            before = edit.position == "before" or (edit.position == "start" and not is_section)
            beside = blocks[-1] if edit.position == "after" else blocks[0]
            self._insert(content, beside, before)
            return _written("Inserted", content, f" {'before' if before else 'after'} {span}")
        self._replace_blocks(blocks, content, is_section)
        return _written(f"Replaced {span} with", content)

    def _replace_blocks(self, blocks: list[Xml], content: Content, is_section: bool) -> None:
        first = content.blocks[0]
        level = first.level if isinstance(first, Paragraph) else 0
        own = self._targets.heading_level(blocks[0])
        # A clause may be a heading by its style, and still hold its whole text.
        is_title = own and len(self._file.shown.of(blocks[0])) <= MAX_TITLE_CHARS
        if is_section and is_title and not 0 < level <= own:
            # The heading stays, unless the new text brings one to take its place.
            self._insert(content, blocks[0], before=False, like=blocks[min(1, len(blocks) - 1)])
            self._remove(blocks[1:])
            return
        is_text = isinstance(first, Paragraph) and first == Paragraph(first.inlines)
        if is_text and len(blocks) == len(content.blocks) == 1 and _is_text(blocks[0]):
            self._rewrite(blocks, content)
            return
        self._insert(content, blocks[0], before=True)
        self._remove(blocks)

    def _block_with_text(self, edit: Edit, scope: list[Xml]) -> list[Xml]:
        paragraph = self._targets.matches(scope or self._blocks, edit.find or "", 1)[0].paragraph
        return [self._blocks[self._shown.block_number(paragraph) - 1]]

    def _insert(self, content: Content, beside: Xml, before: bool, like: Xml | None = None) -> None:
        neighbour = self._looks.of(beside if like is None else like)
        new = self._renderer.render(content, room_at(self._file, beside), neighbour)
        place = beside if before else self._last_inserted.get(beside, beside)
        ends_section = not before and place.find(f"{W}pPr/{W}sectPr") is not None
        if ends_section and not self._shown.of(place):
            before = True  # New text belongs to the part before a bare section break.
        place = _outside_control(place, before)
        previous = place.getprevious() if before else place
        if previous is not None and previous.tag == new[0].tag == W + "tbl":
            new.insert(0, w("p"))
        for block in new if before else reversed(new):
            (place.addprevious if before else place.addnext)(block)
        if not before:
            self._last_inserted[beside] = new[-1]
        self._track_insertion(new)

    def _remove(self, blocks: Sequence[Xml]) -> None:
        refuse_cut_fields(blocks)
        self._replaced.note_blocks(blocks)
        if self._tracker:
            self._tracker.mark_blocks(blocks, "del")
        elif blocks:
            above, below = blocks[0].getprevious(), blocks[-1].getnext()
            if above is not None and below is not None and above.tag == below.tag == W + "tbl":
                above.addnext(w("p"))  # Or Word would join the two tables.
            remove_blocks(blocks)

    def _track_insertion(self, blocks: Sequence[Xml]) -> None:
        if self._tracker:
            self._tracker.mark_blocks(blocks, "ins")

    def _matched(self, verb: str, matches: Sequence[Match]) -> Outcome:
        real = [match for match in matches if not is_copy(match.paragraph)]
        places = list(dict.fromkeys(self._targets.place(match.paragraph) for match in real))
        listed = ", ".join(places[:20]) + (" and more" if len(places) > 20 else "")
        return Outcome(description=f"{verb} in {len(real)} place(s): {listed}", matches=len(real))

    def _span(self, blocks: Sequence[Xml]) -> str:
        return "-".join(dict.fromkeys(self._targets.place(b) for b in (blocks[0], blocks[-1])))


def _written(verb: str, content: Content, place: str = "") -> Outcome:
    paragraphs, tables = content.paragraph_count, content.table_count
    description = f"{verb} {paragraphs} paragraph(s) and {tables} table(s){place}"
    return Outcome(description=description, paragraphs=paragraphs, tables=tables)


def _is_text(block: Xml) -> bool:
    """Whether a block is a paragraph with nothing that a change of its words would leave behind."""
    extras = ("drawing", "pict", "object", "footnoteReference", "endnoteReference", "fldChar")
    tags = (*(W + tag for tag in extras), W + "hyperlink", W + "fldSimple", "{*}oMath")
    return block.tag == W + "p" and next(block.iter(*tags), None) is None


def _outside_control(block: Xml, before: bool) -> Xml:
    """Step out of a content control at its edge: Word may refill it, or allow one paragraph."""
    while (content := block.getparent()) is not None and content.tag == W + "sdtContent":
        others = block.itersiblings(W + "p", W + "tbl", W + "sdt", preceding=before)
        if next(others, None) is not None or (control := content.getparent()) is None:
            break
        block = control
    return block
