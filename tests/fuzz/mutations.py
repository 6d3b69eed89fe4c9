"""Damage that mostly keeps a file's syntax, so that it reaches our code behind the parser."""

import io
import re
import zipfile

from hypothesis import strategies as st

from tests.support.office import zipped

_NUMBERS = b"0 -1 1 2 9 90 255 65536 2147483648 -2147483649 0.00001 99999999999999999999".split()
_PDF_VALUES = [
    *_NUMBERS,
    *b"null true [] <<>> () /None (\xfe\xff\xd8\x00) [[1]] [0 0 0 0]".split(),
    b"1 0 R",
    b"2 0 R",
]
_XML_VALUES = [
    *_NUMBERS,
    b"",
    *"NaN INF 1e999 ² ../x XFD1048576 A0 B9:A1 &#x9b; %9 [".encode().split(),
]
# Each pattern finds things of one kind, any of which may stand in for another.
_PDF_TOKENS = (
    rb"-?\d+\.?\d*",
    rb"/\w+",
    rb"\d+ 0 R",
    rb"\([^()]*\)",
    rb"\[[^][]*\]",
    rb"\b[A-Za-z]{1,3}\b",
)
_XML_TOKENS = (
    rb'(?<==")(?!http)[^"]*(?=")',
    rb'(?<==")\d+(?=")',
    rb"(?<=>)[^<>]+(?=<)",
)
_XML_PIECES = (
    rb"<[\w:]+[^<>]*/>",
    rb"(?s)<((?:w:)?\w{1,4})[ >].*?</\1>",
    rb' (?!xmlns)[\w:]+="[^"]*"',
)


@st.composite
def damaged_bytes(draw, data):
    chance = draw(st.randoms(use_true_random=True))
    for _ in range(draw(st.integers(1, 4))):
        start = chance.randrange(len(data) + 1)
        end = start + chance.choice((0, 1, 1, 4, 64, len(data)))
        data = data[:start] + draw(st.binary(max_size=4)) + data[end:]
    return data


@st.composite
def overwritten(draw, data):
    """Change bytes that are in use, and move none, so that offsets still lead somewhere."""
    chance = draw(st.randoms(use_true_random=True))
    if chance.random() < 0.15:
        return draw(damaged_bytes(data))
    changed, used = bytearray(data), [at for at, byte in enumerate(data) if 0 < byte < 255]
    for at in chance.choices(used, k=chance.choice((2, 10, 50))):
        changed[at] = chance.choice((0, 1, 127, 255, *b'{}<"\\', chance.randrange(256)))
    return bytes(changed)


@st.composite
def damaged_pdf(draw, data):
    chance = draw(st.randoms(use_true_random=True))
    if chance.random() < 0.15:
        return draw(damaged_bytes(data))
    # Damage to the catalog and the page tree ends most reads at once, so they are mostly spared.
    start = max(data.find(b"\n3 0 obj"), 0) if chance.random() < 0.85 else 0
    body, _, table = data[start:].rpartition(b"\nxref\n")
    for _ in range(chance.choice((1, 3, 8, 20))):
        body = _swapped(body, chance.choice(_PDF_TOKENS), _PDF_VALUES, chance)
    return data[:start] + body + b"\nxref\n" + table


@st.composite
def damaged_package(draw, data):
    chance = draw(st.randoms(use_true_random=True))
    if chance.random() < 0.1:
        return draw(damaged_bytes(data))
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    names = [name for name in parts if "theme" not in name]
    weights = [
        5 if re.search(r"(document|sheet1|content|slide[12])\.xml$", name) else 1 for name in names
    ]
    for name in chance.choices(names, weights, k=chance.choice((1, 3, 8))):
        if chance.random() < 0.7:
            parts[name] = _swapped(parts[name], chance.choice(_XML_TOKENS), _XML_VALUES, chance)
        else:
            parts[name] = _swapped(parts[name], chance.choice(_XML_PIECES), [b""], chance)
    if chance.random() < 0.1:
        del parts[chance.choice(names)]
    return zipped(parts)


def _swapped(data, pattern, values, chance):
    """Replace one match with another match, or with one of `values`."""
    if not (found := list(re.finditer(pattern, data))):
        return data
    start, end = chance.choice(found).span()
    return (
        data[:start] + chance.choice((chance.choice(found)[0], chance.choice(values))) + data[end:]
    )
