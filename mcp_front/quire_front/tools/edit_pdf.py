"""The edit-pdf tool."""

from typing import Literal

from quire_front.arguments import given_names, refuse_unused, required
from quire_front.tool import Arguments, Call, Reply, present
from quire_front.tools.shared.editing import edit_reply, editing_tool, preview_reply, undo
from quire_model.errors import invalid_arguments
from quire_model.requests import HighlightRequest, PartRequest, PdfEditOptions
from quire_model.writing import FieldValue

MAX_ITEMS = 1000
_COMMON = ("action", "outputPath", "preventDuplicates", "dryRun", "password")
_USED = {
    "fill": ("fields", "filePath", "flatten"),
    "assemble": ("parts",),
    "highlight": ("quotes", "filePath"),
}


class EditPdfArguments(PdfEditOptions, Arguments, kw_only=True):
    action: Literal["fill", "assemble", "highlight", "undo"]
    fields: list[FieldValue] = []  # noqa: RUF012 (msgspec copies the default)
    flatten: bool = False
    parts: list[PartRequest] = []  # noqa: RUF012
    quotes: list[HighlightRequest] = []  # noqa: RUF012


async def run(call: Call, arguments: EditPdfArguments) -> Reply:
    from quire_services.editing import pdfs

    action, services = arguments.action, call.services
    if action == "assemble":
        required(arguments.output_path, "outputPath", action)
    else:
        required(arguments.file_path, "filePath", action)
    if action == "undo":
        return await undo(call, arguments, idle=("password",))
    refuse_unused(given_names(arguments), (*_USED[action], *_COMMON), action)
    count = len(arguments.fields or arguments.parts or arguments.quotes)
    if not (count or arguments.flatten) or count > MAX_ITEMS:
        raise invalid_arguments(f"{action} needs 1 to {MAX_ITEMS:,} `{_USED[action][0]}`")
    if action == "fill":
        edited = await pdfs.fill(services, arguments, arguments.fields, arguments.flatten)
    elif action == "assemble":
        edited = await pdfs.assemble(services, arguments, arguments.parts)
    else:
        edited = await pdfs.highlight(services, arguments, arguments.quotes)
    result = edited.result
    details = {"pageCount": result.page_count, **present(replaced=result.replaced)}
    if edited.saved is None:
        planned = [{"type": action, "description": result.description}]
        return preview_reply(
            edited.path, {"changes": planned, "warnings": edited.warnings, **details}
        )
    message = f"{result.description}."
    return edit_reply(edited.path, edited.saved, action, details, message, edited.warnings)


TOOL = editing_tool(
    name="edit-pdf",
    title="Fill, assemble or mark a PDF",
    description=(
        'fill: set form `fields` by the names that read-doc gives with only: "fields"; a box takes '
        "true or false. assemble: merge, split, reorder or turn the pages of `parts` into "
        "`outputPath`. highlight: mark verified `quotes`."
    ),
    arguments=EditPdfArguments,
    run=run,
)
