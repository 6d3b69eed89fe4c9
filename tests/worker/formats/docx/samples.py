"""A report that uses every feature, and shortcuts to the worker's handler."""

import io
import zipfile
from pathlib import Path

from lxml import etree
from PIL import Image, ImageDraw

from quire_front.arguments import parse_arguments
from quire_front.tools.shared.changes import Change, edit_of
from quire_model.presets import preset_named
from quire_model.writing import (
    Body,
    EditDocument,
    Footnote,
    Properties,
    Reviser,
    Supplies,
    WriteDocument,
)
from quire_worker.assignment import Assignment
from tests.support.parts import answers

NAMESPACES = {"w": "http://schemas.openxmlformats.org/wordprocessingml/2006/main"}
NOW = "2026-01-02T03:04:05Z"
PROSE = (
    "Demand held up in every region, and the new warehouse cut delivery times by a fifth. "
    "Costs rose more slowly than sales, so the margin widened for the third quarter running. "
)
REPORT = f"""\
| | |
|---|---|
| Prepared for | The board |
| Status | [APPROVED]{{badge=GREEN}} |

# Summary
Revenue was **480** million,[^a] *ahead of plan*. {PROSE}See [the site](https://example.com/a?b=1).

> Growth is a result, not a target.

## Priorities
1. Open the second warehouse
   - Sign the lease
   - Hire 40 people
2. Retire the old `billing` system

# Results
| Region | Revenue | Change | Comment |
|---|---|---|---|
| North | 1,200.5 | +3% | Strong renewals and two large new accounts |
| South | 980.0 | -2% | [At risk]{{color=RED}} |
| East | 1,410.2 | +9% | Привет, 日本語 |

![Revenue by quarter](chart.png){{width=60%}}

### Method
{PROSE * 3}[^b]

```python
def margin(sales, costs):
    return 1 - costs / sales
```

---

- [x] Audit done
- [ ] Filing

[^a]: Unaudited.
[^b]: See the *annual* report.
"""


def chart():
    image, buffer = Image.new("RGB", (800, 360), "white"), io.BytesIO()
    for index, height in enumerate((140, 200, 250, 330)):
        box = (60 + 180 * index, 350 - height, 180 + 180 * index, 350)
        ImageDraw.Draw(image).rectangle(box, "#415A77")
    image.save(buffer, "png")
    return buffer.getvalue()


def answer(job):
    return next(answers(job, Assignment(Path())))


def write(*entries, format="docx", preset="business", footnotes=None, tables=(), **job):
    notes = {
        k: Footnote(source=k, first=v, later=v, repeated=v) for k, v in (footnotes or {}).items()
    }
    return answer(
        WriteDocument(
            format=format,
            properties=Properties(title="Quarterly Review", created_at=NOW),
            body=Body(entries=entries, tables=tables),
            supplies=Supplies(images={"chart.png": chart()}, footnotes=notes),
            preset=preset_named(preset),
            **job,
        )
    )


def edit(source, *changes, track=False, preset="minimal"):
    parsed = (parse_arguments({"filePath": "a.docx", **change}, Change) for change in changes)
    return answer(
        EditDocument(
            source=source,
            edits=tuple(edit_of(change, []) for change in parsed),
            supplies=Supplies(images={"chart.png": chart()}),
            reviser=Reviser(author="Quire", date=NOW, track=track),
            preset=preset_named(preset),
        )
    )


def parts(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def select(data, path, part="document"):
    return etree.fromstring(parts(data)[f"word/{part}.xml"]).xpath(path, namespaces=NAMESPACES)


def texts(data, pieces=".//w:t/text()"):
    found = ("".join(p.xpath(pieces, namespaces=NAMESPACES)) for p in select(data, "//w:p"))
    return [text for text in found if text]
