import json

from quire_limits.files import write_atomically
from quire_limits.paths import PathPolicy
from quire_model.elements import Block, Cell, Table
from quire_model.parts import Entry
from quire_model.places import BlockPlace, PagePlace
from quire_services.projects.placement import NewDocument
from quire_services.projects.project import Project

REGISTRY = "docs/registry.json"
DNA = ".document-dna.json"
USER = ".document-user.json"
BLUEPRINTS = ".document-blueprints.json"


def open_project(root):
    return Project(root, PathPolicy([root], project_root=root))


def create(project, title, content=b"text", citations=(), extension=".docx", **options):
    is_doc = extension in (".docx", ".pdf")
    new = NewDocument(title=title, extension=extension, unique_title=is_doc, **options)
    return project.create(
        project.place(new), content, write_atomically, citations, take_reads=is_doc
    )


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return json.loads(result.content[0].text)


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return json.loads(result.content[0].text)


def read(root, name):
    return json.loads((root / name).read_bytes())


def write(root, name, tree):
    (root / name).parent.mkdir(exist_ok=True)
    (root / name).write_text(json.dumps(tree, indent=2), encoding="utf-8")


def entries(*items, paged=False):
    """Make a document of elements, `## headings`, paragraphs and lists of rows."""
    return [
        Entry(place=PagePlace(1, number) if paged else BlockPlace(number), element=_element(item))
        for number, item in enumerate(items, 1)
    ]


def _element(item):
    if isinstance(item, list):
        cells = [Cell(r, c, text) for r, row in enumerate(item, 1) for c, text in enumerate(row, 1)]
        return Table(cells=tuple(cells), row_count=len(item), column_count=len(item[0]))
    if not isinstance(item, str):
        return item
    hashes, _, title = item.partition(" ")
    if set(hashes) == {"#"}:
        return Block(text=title, role="heading", heading_level=len(hashes))
    return Block(text=item)
