"""Score a folder of Markdown against one of the corpus's labelled sets.

    python -m benchmarks.score CORPUS/dp-bench OUT_DIR [--worst 10]

OUT_DIR holds <stem>.md for each <stem>.pdf of the set; a missing file scores zero.
The last line printed is JSON. Every figure runs from 0 to 1 and is a mean over documents.

Sets with <stem>.md as truth (dp-bench, readoc):
  order     indel similarity of the whole text (the benchmark's NID)
  tables    tree edit similarity of the tables (TEDS), where the truth has one
  headings  tree edit similarity of the sections, levels ignored (MHS), where it has one
  overall   each document's mean of these
Sets with <stem>-str.xml as truth (icdar2013):
  precision, recall and f1 of cell adjacency relations, with no table regions given

Markdown is parsed first, so emphasis, escapes, link targets, images and comments cost
nothing. That is why figures differ a little from those of the benchmark's own evaluator.
"""

import argparse
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from statistics import fmean

import lxml.etree
import lxml.html
from apted import APTED, Config
from markdown_it import MarkdownIt
from markdown_it.token import Token
from rapidfuzz.distance import Indel, Levenshtein

Scores = dict[str, float]
Grid = dict[tuple[int, int], tuple[int, str]]  # (row, column) -> (cell number, text)
Relations = Counter[tuple[str, str, str]]


@dataclass
class Node:
    kind: str
    text: str = ""
    span: tuple[int, int] = (1, 1)
    children: list["Node"] = field(default_factory=list)

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def all_text(self) -> str:
        return " ".join(node.text for node in self.walk() if node.text)


def tidy(text: str) -> str:
    return " ".join(re.sub("[•●▪◦·]", " ", unicodedata.normalize("NFKC", text)).split())


def numbered_item(_renderer: object, tokens: list[Token], index: int, *_: object) -> str:
    """Keep a list item's number, which is text on the page."""
    item = tokens[index]
    return f"<li>{item.info}{item.markup} " if item.info else "<li>"


def read_blocks(path: Path) -> list[Node]:
    """Return a Markdown file's headings, tables and other text, in order."""
    source = path.read_text(encoding="utf-8") if path.exists() else ""
    source = re.sub(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]", " ", source)
    markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    markdown.add_render_rule("list_item_open", numbered_item)
    html = re.sub(r"<br\s*/?>", " ", markdown.render(source))
    parser = lxml.html.HTMLParser(remove_comments=True, huge_tree=True)
    body = lxml.html.document_fromstring(f"<body>{html}<p></p></body>", parser=parser).body
    return [block for block in blocks_of(body) if block.all_text()]


def blocks_of(element: lxml.html.HtmlElement) -> Iterator[Node]:
    if element.tag == "table":
        yield Node("text", tidy(element.xpath("string(caption)")))
        yield Node("table", children=[row_of(row) for row in element.xpath("tr|*/tr")])
    elif re.fullmatch("h[1-6]", str(element.tag)):
        yield Node("heading", tidy(element.text_content()))
    elif element.xpath(".//table|.//h1|.//h2|.//h3|.//h4|.//h5|.//h6"):
        yield Node("text", tidy(element.text or ""))
        for child in element:
            yield from blocks_of(child)
            yield Node("text", tidy(child.tail or ""))
    else:
        yield Node("text", tidy(element.text_content()))


def row_of(row: lxml.html.HtmlElement) -> Node:
    def span(cell: lxml.html.HtmlElement) -> tuple[int, int]:
        return int(cell.get("rowspan", 1)), int(cell.get("colspan", 1))

    cells = row.xpath("td|th")
    return Node("row", children=[Node("cell", tidy(c.text_content()), span(c)) for c in cells])


class EditCost(Config):
    def rename(self, one: Node, other: Node) -> float:
        if (one.kind, one.span) != (other.kind, other.span):
            return 1.0
        return Levenshtein.normalized_distance(one.text, other.text)


def tree_similarity(truth: Node, found: Node) -> float:
    size = max(len(list(tree.walk())) for tree in (truth, found))
    return max(0.0, 1 - APTED(truth, found, EditCost()).compute_edit_distance() / size)


def table_tree(blocks: list[Node]) -> Node:
    rows = [row for block in blocks if block.kind == "table" for row in block.children]
    return Node("table", children=rows)


def section_tree(blocks: list[Node]) -> Node:
    root = section = Node("document")
    for block in blocks:
        if block.kind == "heading":
            section = Node("heading", block.text)
            root.children.append(section)
        elif section.children:
            section.children[0].text += " " + block.all_text()
        else:
            section.children.append(Node("text", block.all_text()))
    return root


def score_markdown(truth: list[Node], found: list[Node], with_tables: bool) -> Scores:
    texts = (" ".join(block.all_text() for block in blocks) for blocks in (truth, found))
    scores = {"order": Indel.normalized_similarity(*texts)}
    measures = [("headings", "heading", section_tree)]
    if with_tables:
        measures.append(("tables", "table", table_tree))
    for name, kind, tree in measures:
        if any(block.kind == kind for block in truth):
            present = any(block.kind == kind for block in found)
            scores[name] = tree_similarity(tree(truth), tree(found)) if present else 0.0
    return {"overall": fmean(scores.values()), **scores}


def grid_of_table(table: Node) -> Grid:
    grid: Grid = {}
    for top, row in enumerate(table.children):
        left = 0
        for cell in row.children:
            while (top, left) in grid:
                left += 1
            content = (len(grid), cell.text)
            rows, columns = cell.span
            grid |= {(top + r, left + c): content for r in range(rows) for c in range(columns)}
    return grid


def grid_of_region(region: lxml.etree._Element) -> Grid:
    def extent(cell: lxml.etree._Element, axis: str) -> range:
        start = cell.get(f"start-{axis}")
        return range(int(start), int(cell.get(f"end-{axis}", start)) + 1)

    return {
        (row, column): (number, tidy(cell.findtext("content") or ""))
        for number, cell in enumerate(region.iter("cell"))
        for row in extent(cell, "row")
        for column in extent(cell, "col")
    }


def relations_of(grid: Grid) -> Relations:
    """Pair each filled cell with its nearest filled neighbour to the right and below."""
    keyed = {at: (n, re.sub(r"\W|_", "", text).lower()) for at, (n, text) in grid.items()}
    filled = [at for at, (_, text) in keyed.items() if text]
    pairs = set()
    for direction, axis in (("right", 0), ("below", 1)):
        places = sorted(filled, key=lambda at: (at[axis], at[1 - axis]))
        for here, there in pairwise(places):
            if here[axis] == there[axis] and keyed[here] != keyed[there]:
                pairs.add((direction, keyed[here], keyed[there]))
    return Counter((direction, one[1], other[1]) for direction, one, other in pairs)


def score_relations(truth_xml: Path, found: list[Node]) -> Scores:
    regions = lxml.etree.parse(truth_xml).iter("region")
    truth: Relations = sum((relations_of(grid_of_region(r)) for r in regions), Counter())
    tables = (block for block in found if block.kind == "table")
    ours: Relations = sum((relations_of(grid_of_table(t)) for t in tables), Counter())
    right = (truth & ours).total()
    return {
        "f1": 2 * right / (truth.total() + ours.total()),
        "precision": right / max(1, ours.total()),
        "recall": right / truth.total(),
    }


def score_document(pdf: Path, out_dir: Path) -> Scores:
    found = read_blocks(out_dir / f"{pdf.stem}.md")
    if pdf.with_suffix(".md").exists():
        # READoc writes its tables as LaTeX, which cannot be compared as trees.
        with_tables = pdf.parent.name != "readoc"
        return score_markdown(read_blocks(pdf.with_suffix(".md")), found, with_tables)
    # A few documents have two accepted readings, "a" and "b"; the better one counts.
    readings = pdf.parent.glob(re.sub("a$", "[ab]", pdf.stem) + "-str.xml")
    return max((score_relations(xml, found) for xml in readings), key=lambda s: s["f1"])


def mean_scores(results: Collection[Scores]) -> Scores:
    names = dict.fromkeys(name for scores in results for name in scores)
    return {name: round(fmean(s[name] for s in results if name in s), 3) for name in names}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("labelled_set", type=Path)
    parser.add_argument("out_dir", type=Path)
    parser.add_argument("--worst", type=int, default=0, help="list this many worst documents")
    args = parser.parse_args()
    pdfs = sorted(args.labelled_set.resolve().glob("*.pdf"))
    results = {pdf.stem: score_document(pdf, args.out_dir) for pdf in pdfs}
    ranked = sorted(results.items(), key=lambda item: next(iter(item[1].values())))
    for stem, scores in ranked[: args.worst]:
        print(stem, {name: round(value, 3) for name, value in scores.items()})
    print(json.dumps({"documents": len(pdfs), **mean_scores(results.values())}))


if __name__ == "__main__":
    main()
