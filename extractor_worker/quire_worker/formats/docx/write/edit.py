"""An editing job from start to end: every edit is made, or none."""

from quire_model.errors import Code, QuireError
from quire_model.presets import Preset
from quire_model.writing import Edit, EditDocument, EditedDocument, Outcome, PageSetup, Structure
from quire_worker.compose.content import MAX_WARNINGS, Content, Paragraph, Run
from quire_worker.compose.markup.body import parse_body, put_title, settle_notes
from quire_worker.formats.docx.blocks import is_copy
from quire_worker.formats.docx.redline.document import write_redline
from quire_worker.formats.docx.write.controls import Controls
from quire_worker.formats.docx.write.create import blank_file
from quire_worker.formats.docx.write.editor import Editor
from quire_worker.formats.docx.write.file import WordFile
from quire_worker.formats.docx.write.links import follow_links, links_in
from quire_worker.formats.docx.write.looks import Looks
from quire_worker.formats.docx.write.properties import TextChanges
from quire_worker.formats.docx.write.references import References
from quire_worker.formats.docx.write.removal import Sweeper, mend
from quire_worker.formats.docx.write.render import Renderer
from quire_worker.formats.docx.write.sections import room_at, set_up_page
from quire_worker.formats.docx.write.shown import paragraphs_in, without_note_marks
from quire_worker.formats.docx.write.tracking import Tracker
from quire_worker.formats.docx.xml import value_of
from quire_worker.ooxml.package import Package, is_true
from quire_worker.ooxml.xml import W

_KEEPING_ACTIONS = ("append", "insert", "comment", "style", "preview")
_WRITING_ACTIONS = ("append", "replace", "insert", "replace-section")


def edit_docx(job: EditDocument, max_bytes: int) -> EditedDocument:
    contents = [_content_of(edit) for edit in job.edits]
    settle_notes(contents, job.supplies.footnotes)
    file = WordFile(Package(job.source, max_bytes), job.preset)
    before, warnings = _structure(file), list[str]()
    if all(edit.action == "preview" for edit in job.edits):
        outcomes = tuple(Outcome(description="Nothing is changed") for _ in job.edits)
        return EditedDocument(data=b"", before=before, outcomes=outcomes)
    if job.other is not None:
        outcome = write_redline(file, job, max_bytes, warnings)
        return EditedDocument(
            data=file.to_bytes(), before=before, outcomes=(outcome,), warnings=tuple(warnings)
        )
    must_track = _check_protection(file, job, warnings)
    if must_track and not job.reviser.track:
        warnings.append("The document enforces tracked changes, so these edits were tracked.")
    may_remove = job.rebuild or any(edit.action not in _KEEPING_ACTIONS for edit in job.edits)
    changes = TextChanges(file, may_remove)
    if job.rebuild:
        file = _from_plain_text(file, job.preset)
        warnings.append("useLegacy kept only the plain text: formatting and pictures are gone.")

    sweeper, outline = Sweeper(file), _outline(file)
    tracker = Tracker(file, job.reviser) if job.reviser.track or must_track else None
    editor, links = Editor(file, job, tracker), links_in(file)
    controls, references = Controls(file), References(file)
    outcomes = tuple(_apply(editor, job, index, content) for index, content in enumerate(contents))
    warnings += editor.warnings + follow_links(file, links, tracker)
    warnings += controls.follow(tracker) + references.follow(tracker)
    mend(file)
    sweeper.sweep()
    title = next(
        (edit.title for edit in job.edits if edit.action == "replace" and edit.title), None
    )
    warnings += changes.settle(file, title, is_tracked=tracker is not None)
    if tracker is None:  # Tracked deletions stay in the file by design.
        replaced = [edit.find for edit in job.edits if edit.action == "replace-text" and edit.find]
        warnings += changes.copies_left(file, replaced)
        title = title or changes.title_after(job.registered_title, None)

    warnings += [warning for content in contents for warning in content.warnings]
    warnings += _aftermath(file, outline != _outline(file))
    return EditedDocument(
        data=file.to_bytes(),
        before=before,
        outcomes=outcomes,
        title=title and title[:2000],
        is_description_gone=changes.is_gone(job.registered_description),
        warnings=tuple(warnings[:MAX_WARNINGS]),
    )


def _content_of(edit: Edit) -> Content:
    content = parse_body(edit.body)
    if edit.action == "replace" and edit.title:
        put_title(content, edit.title)
    if edit.action in _WRITING_ACTIONS and not (content.blocks or edit.cells):
        raise QuireError(
            Code.INVALID_ARGUMENTS,
            f"{edit.action} has nothing to write. Give `content`, `paragraphs` or `tables`.",
        )
    return content


def _apply(editor: Editor, job: EditDocument, index: int, content: Content) -> Outcome:
    try:
        return editor.apply(job.edits[index], content)
    except QuireError as error:
        which = f"Edit {index + 1} of {len(job.edits)}: " if len(job.edits) > 1 else ""
        raise QuireError(error.code, f"{which}{error.message} Nothing was changed.") from None


def _check_protection(file: WordFile, job: EditDocument, warnings: list[str]) -> bool:
    """Honour Word's Restrict Editing. Return whether it demands tracked changes."""
    rule = file.existing("settings").find(W + "documentProtection")
    if rule is None or not is_true(rule.get(W + "enforcement")):
        return False
    allowed = rule.get(W + "edit", "none")
    actions = {edit.action for edit in job.edits}
    if allowed == "none" or (allowed, *actions) in (("comments", "comment"), ("forms", "fill")):
        return False
    if allowed == "trackedChanges" and not (actions & {"style", "accept", "reject"} or job.rebuild):
        return True
    if rule.get(W + "hash") is None and rule.get(W + "hashValue") is None:
        warnings.append("The document restricts editing, with no password. The restriction stays.")
        return False
    raise QuireError(
        Code.DOCUMENT_PROTECTED,
        "The document's editing is restricted by a password. Stop the protection in Word, "
        "under Review > Restrict Editing.",
    )


def _from_plain_text(old: WordFile, preset: Preset) -> WordFile:
    paragraphs = (p for p in paragraphs_in([old.body]) if not is_copy(p))
    texts = (without_note_marks(old.shown.of(paragraph)) for paragraph in paragraphs)
    content = Content([Paragraph([Run(text)]) for text in texts if text.strip()])
    file = blank_file(preset, has_notes=False)
    set_up_page(file, PageSetup())
    renderer = Renderer(file, Looks(file, (), None), preset, {})
    file.body[:0] = renderer.render(content, room_at(file, None))
    file.number_blocks()
    return file


def _structure(file: WordFile) -> Structure:
    def has(*tags: str) -> bool:
        return next(file.body.iter(*tags), None) is not None

    return Structure(
        has_headers=has(W + "headerReference"),
        has_footers=has(W + "footerReference"),
        has_images=has("{*}blip", "{*}imagedata"),
        has_tables=has(W + "tbl"),
        paragraph_count=sum(1 for _ in file.body.iter(W + "p")),
        custom_styles=tuple(name[:100] for name in file.styles.custom_names[:50]),
    )


def _outline(file: WordFile) -> list[str]:
    signs = (
        sign
        for sign in file.body.iter(W + "pStyle", W + "outlineLvl")
        if sign.tag != W + "pStyle" or file.styles.paragraph_style(value_of(sign)).heading_level
    )
    paragraphs = dict.fromkeys(next(sign.iterancestors(W + "p"), sign) for sign in signs)
    looks = ((p, file.styles.paragraph(p)) for p in paragraphs)
    return [file.shown.of(p) for p, look in looks if look.heading_level and not look.is_title]


def _aftermath(file: WordFile, has_new_outline: bool) -> list[str]:
    """Say what the edit has left out of date."""
    warnings = []
    fields = file.body.iter(W + "instrText")
    if has_new_outline and any((field.text or "").split()[:1] == ["TOC"] for field in fields):
        warnings.append(
            "The table of contents still shows the old headings. Update it in Word with F9."
        )
    if file.package.related("", "origin"):
        warnings.append("The document was digitally signed. The signature no longer holds.")
    return warnings
