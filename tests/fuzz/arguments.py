"""Arguments from a tool's own input schema: mostly of the right shape, so that they get far."""

from hypothesis import strategies as st

_AWKWARD = [
    *(
        "",
        " ",
        "\0",
        "\n",
        "a" * 300,
        "é" * 5000,
        "²",
        "٣",
        "ß",
        "İ",
        "\u202e",
        "\uffff",
        "\x1b[2J",
    ),
    *("-1", "0", "1e999", "NaN", "9" * 5000, "null", "[]", "{}", '{"a":', "[" * 2000, "%s{0}"),
    *('"', '"every tide"', "tide", "tide -", "(", "*", "\\", "a:b OR", "<a>&", "]]>", "CON", "."),
    *("=1/0", "=A1", "=SUM(", "A1", "B2:A1", "A:A", "XFD1048576", "Q3", "#ff0000", "1-", "2,1"),
    *("Tides", "# Tides\n\n- a\n\n|a|\n|-|\n|b|", "[^a]", "![a](a.png)", "2024-02-30", "0.0%"),
]
_NUMBERS = [0, 1, 2, 3, -1, 64, 500, 2**31, 2**63, 2**64, -(2**63) - 1, 10**400]
_FILES = ["a.pdf", "a.docx", "a.xlsx", "a.md", "absent.pdf", "../a.pdf", "a.pdf/b.md", "docs", "."]
_PLACES = ["p1", "p1.2", "p9.9", "b1", "b999", "Q3!A1:B2", "Q3", "'"]

text = st.sampled_from(_AWKWARD) | st.text(max_size=12)
scalars = st.one_of(
    st.none(),
    st.booleans(),
    st.sampled_from(_NUMBERS),
    st.floats(allow_nan=False, allow_infinity=False),
    text,
)
anything = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(text, inner, max_size=2),
    max_leaves=4,
)
_files = st.sampled_from(_FILES[:4]) | st.sampled_from(_FILES)
_paths = _files | st.builds("x{}{}".format, text, st.sampled_from(["", ".md", ".docx", ".xlsx"]))
_anchors = _files | st.builds("{}#{}".format, _files, st.sampled_from(_PLACES) | text)
_urls = st.builds("https://{}.invalid/{}".format, st.just("files") | text, text)
_BY_NAME = {
    **dict.fromkeys(("filePath", "path", "outputPath", "template"), _paths),
    **dict.fromkeys(("url", "uploadUrl"), _urls),
    "source": _paths | _urls,
    "anchor": _anchors | st.sampled_from(_PLACES),
}
# Without a sensible value most of the time, few calls would get past their first check.
_SENSIBLE = {
    **dict.fromkeys(("query", "find", "quote", "highlight"), ("every tide", "Rope", "North")),
    "title": tuple(f"Tides of day {day}" for day in range(999)),
    "name": ("Cargo", "Fares"),
    "sheetName": ("Q3", "Old"),
    "section": ("Tides", "Stock"),
    "range": ("B2", "A1:B2", "Q3!D2"),
    "elementId": ("block:1:1", "table:1:1"),
    "page": (1,),
    "pageSize": ("A4",),
    "stylePreset": ("minimal", "business"),
    "sheetData": ({"name": "Cargo", "data": [["Rope", 1]]},),
}
# Any of these ends most calls early, so they are seldom given.
_RARE = {
    "cursor",
    "password",
    "strategy",
    "url",
    "uploadUrl",
    "docType",
    "citations",
    "blueprint",
    "template",
    "edits",
    "style",
    "margins",
    "backgroundColor",
    "tableHeaderFill",
}
_USUAL = {
    "filePath",
    "source",
    "sourceId",
    "sheetName",
    "name",
    "action",
    "cells",
    "rows",
    "sheetData",
    "value",
    "find",
    "text",
}


@st.composite
def value_for(draw, schema, known, name=""):
    """`known` adds sensible values, such as IDs, which could never be guessed."""
    chance = draw(st.randoms(use_true_random=True))
    if name and chance.random() < 0.02:
        return draw(anything)
    if (sensible := known.get(name) or _SENSIBLE.get(name)) and chance.random() < 0.85:
        return chance.choice(sensible)
    if "anyOf" in schema:
        return draw(value_for(chance.choice(schema["anyOf"]), known, name))
    if "enum" in schema:
        return chance.choice(schema["enum"])
    match schema.get("type"):
        case "object" if "properties" in schema:
            return {
                key: draw(value_for(inner, known, key))
                for key, inner in schema["properties"].items()
                if key in schema.get("required", ()) or chance.random() < _likelihood(key)
            }
        case "object":
            inner = schema.get("additionalProperties") or {}
            return draw(st.dictionaries(st.just("A") | text, value_for(inner, known), max_size=2))
        case "array":
            least = schema.get("minItems", 0)
            items = value_for(schema.get("items", {}), known)
            return draw(st.lists(items, min_size=least, max_size=max(least, 3)))
        case "string":
            return draw(_BY_NAME.get(name, text))
        case "boolean":
            return draw(st.booleans())
        case "integer" | "number" as kind:
            low, high = schema.get("minimum", -(10**400)), schema.get("maximum", 10**400)
            numbers = _NUMBERS[:4] * 3 + _NUMBERS + [0.5, 1e-300, 1e300] * (kind == "number")
            return min(max(chance.choice(numbers), low), high)
    return draw(scalars | anything)


def _likelihood(name):
    return 0.9 if name in _USUAL else 0.06 if name in _RARE else 0.2
