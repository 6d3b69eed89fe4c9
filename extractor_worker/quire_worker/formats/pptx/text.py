"""The text of a shape or table in DrawingML."""

from collections.abc import Mapping, Sequence

from quire_model.elements import Block, Element
from quire_model.numerals import spell_number
from quire_worker.flow.spans import Style
from quire_worker.flow.story import PLAIN, Story, StoryCell, list_item
from quire_worker.flow.symbols import from_symbols
from quire_worker.ooxml.package import Relationship, Xml, is_true, local_name
from quire_worker.ooxml.xml import A, M, R, integer

_NUMBER_STYLES = {
    "alphaLc": "lowerLetter", "alphaUc": "upperLetter",
    "romanLc": "lowerRoman", "romanUc": "upperRoman"
}  # fmt: skip
_PATTERNS = {"ParenBoth": "({})", "ParenR": "{})", "Plain": "{}"}
_BULLETS = tuple(A + name for name in ("buNone", "buChar", "buBlip", "buAutoNum"))


def text_of(
    body: Xml | None, links: Mapping[str, Relationship], inherited: Sequence[Xml] = ()
) -> Story:
    """`inherited` are the list styles of a placeholder's layout and master."""
    story, counts = Story(), dict[int, int]()
    if body is None:
        return story
    lists = [*body.iterfind(A + "lstStyle"), *inherited]
    for paragraph in body.iterfind(A + "p"):
        for node in paragraph:
            _add_run(node, story, links)
        story.end(_shell(paragraph, lists, counts) if story.last_character else PLAIN)
    return story


def table_of(table: Xml, links: Mapping[str, Relationship]) -> list[Element]:
    rows = [
        [
            StoryCell(
                text_of(cell.find(A + "txBody"), links),
                integer(cell.get("rowSpan"), 1),
                integer(cell.get("gridSpan"), 1),
                column,
            )
            for column, cell in enumerate(row.iterfind(A + "tc"), 1)
            if not (is_true(cell.get("hMerge")) or is_true(cell.get("vMerge")))
        ]
        for row in table.iterfind(A + "tr")
    ]
    (story := Story()).table(rows)
    return story.elements


def _add_run(node: Xml, story: Story, links: Mapping[str, Relationship]) -> None:
    if node.tag == A + "br":
        story.add("\n")
    elif node.tag in (A + "r", A + "fld"):
        text, look = node.findtext(A + "t") or "", node.find(A + "rPr")
        if look is None:
            story.add(text)
            return
        fonts = {local_name(it): it.get("typeface", "") for it in look}
        text = (
            "".join(
                from_symbols(it, fonts.get("sym" if it >= "\uf000" else "latin", "")) for it in text
            )
            if fonts
            else text
        )
        story.add(text, _styles(look, links))
    elif local_name(node) == "m":  # An equation.
        story.add("".join(it.text or "" for it in node.iter(M + "t")))


def _styles(look: Xml, links: Mapping[str, Relationship]) -> list[Style]:
    click = look.find(A + "hlinkClick")
    link = None if click is None else links.get(click.get(R + "id", ""))
    found: dict[Style, object] = {
        ("bold", None): is_true(look.get("b")),
        ("italic", None): is_true(look.get("i")),
        ("strike", None): look.get("strike", "noStrike") != "noStrike",
        ("superscript", None): integer(look.get("baseline", "").rstrip("%")) > 0,
        ("link", link.target if link else None): link and link.external,
    }
    return [style for style, is_set in found.items() if is_set]


def _shell(paragraph: Xml, lists: Sequence[Xml], counts: dict[int, int]) -> Block:
    own = paragraph.findall(A + "pPr")
    level = abs(integer(own[0].get("lvl"))) if own else 0
    settings = [*own, *(it for style in lists for it in style.iterfind(f"{A}lvl{level + 1}pPr"))]
    bullet = next((it for node in settings for it in node.iterchildren(*_BULLETS)), None)
    is_numbered = bullet is not None and bullet.tag == A + "buAutoNum"
    for deeper in [it for it in counts if it > level or (it == level and not is_numbered)]:
        del counts[deeper]
    if bullet is None or bullet.tag == A + "buNone":
        return PLAIN
    if not is_numbered:
        return list_item("•", level)
    counts[level] = counts.get(level, -1) + 1
    number, kind = integer(bullet.get("startAt"), 1) + counts[level], bullet.get("type", "")
    pattern = next((it for end, it in _PATTERNS.items() if kind.endswith(end)), "{}.")
    spelled = spell_number(number, _NUMBER_STYLES.get(kind[:7], "decimal"))
    return list_item(pattern.format(spelled), level, number)
