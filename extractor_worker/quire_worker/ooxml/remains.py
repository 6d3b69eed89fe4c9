"""Copies of removed text outside a file's own text: dropping previews, and naming the others."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import islice
from urllib.parse import unquote

from quire_model.errors import QuireError
from quire_worker.ooxml.package import Package, Xml, local_name

SHORTEST_PHRASE = 4  # Characters. Anything shorter turns up by chance.
MAX_SEARCHED = 200  # Phrases looked for inside longer texts. The rest must equal a whole text.

_WITHOUT_CONTENT = re.compile(
    r"styles|theme|fontTable|numbering|webSettings|calcChain|sharedStrings|Content_Types"
    r"|itemProps|pivotCacheRecords|charts/(?:style|colors)"
)
_WORDED_ATTRIBUTES = ("descr", "title", "alt", "tooltip", "display", "instr", "string", "prompt")
_VALUE_ATTRIBUTES = {
    **dict.fromkeys(("docVar", "filter", "customFilter", "default"), "val"),
    **dict.fromkeys(("cacheField", "dataField"), "name"),
    "s": "v",
    "inputCells": "val",
}
_UNSEEN_IN_BODY = (
    *("del", "moveFrom", "instrText", "delInstrText", "fldSimple", "hyperlink", "default"),
    *("docPr", "cNvPr", "shape", "textpath", "imagedata"),
)
_PLACES = {
    "omments": "a comment",
    "docProps/": "the file's properties",
    "customXml/": "the data behind content controls",
    "glossary/": "a building block",
    "pivot": "a pivot table's cache",
    "charts/": "a chart",
    "drawings/": "a shape",
    ".rels": "a link's target",
    "externalLinks/": "the cache of a linked workbook",
    "word/document": "a tracked deletion, field code or picture description",
}


def drop_previews(package: Package) -> None:
    """Remove the picture of the first page, and the list of link targets. Office remakes both."""
    package.release("", [link.id for link in package.links("", "thumbnail")])
    if part := package.related("", "extended-properties"):
        for links in package.xml(part).findall("{*}HLinks"):
            package.edit(part).remove(links)


def name_copies(
    package: Package,
    phrases: Collection[str],
    is_shown: Callable[[str], bool],
    trees: Mapping[str, Xml],
) -> list[str]:
    """Warn of each part that holds a phrase which is shown no more. `trees` stand in for parts."""
    phrases = [phrase for phrase in phrases if len(phrase) >= SHORTEST_PHRASE]
    warnings = []
    for name in package.names if phrases else ():
        if _WITHOUT_CONTENT.search(name) or not name.endswith((".xml", ".rels")):
            continue
        try:
            texts = set(_texts(trees[name] if name in trees else package.xml(name)))
        except QuireError:  # An add-in's data need not be XML that we accept.
            texts = {package.read(name).decode(errors="replace")}
        joined = "\n".join(texts)
        held = (
            phrase
            for index, phrase in enumerate(phrases)
            if phrase in texts or (index < MAX_SEARCHED and _has_words(joined, phrase))
        )
        copies = (phrase for phrase in islice(held, MAX_SEARCHED) if not is_shown(phrase))
        if copy := next(copies, None):
            place = next((place for key, place in _PLACES.items() if key in name), "a setting")
            warnings.append(f"The removed text {copy[:80]!r} is still in {place} ({name[:100]}).")
    return warnings


def _has_words(text: str, phrase: str) -> bool:
    pattern = rf"(?<![A-Za-z\d]){re.escape(phrase)}(?![A-Za-z\d])"
    return phrase in text and bool(re.search(pattern, text))


def _texts(root: Xml) -> Iterator[str]:
    tags = _UNSEEN_IN_BODY if local_name(root) == "document" else ["*"]
    for element in root.iter(*(f"{{*}}{tag}" for tag in tags)):
        tag = local_name(element)
        if tag in ("p", "del", "moveFrom", "text"):  # Their runs may divide a word.
            yield "".join(t.text or "" for t in element.iter("{*}t", "{*}delText"))
        elif element.get("TargetMode") == "External":
            yield unquote(element.get("Target", ""))
        elif element.text and tag not in ("f", "Application", "Template", "lpstr"):
            yield element.text
        for key, value in element.items():
            name = key.rpartition("}")[2]
            if name in _WORDED_ATTRIBUTES or name == _VALUE_ATTRIBUTES.get(tag):
                yield value
