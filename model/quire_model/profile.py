"""What layout analysis knows about a whole PDF before it looks at one page.

The profile comes from the outline and from a sample of pages chosen by page count alone, so a
page comes out the same in any order or interval. `Profile()` serves when sampling fails.
"""

from quire_model.elements import Record


class Profile(Record, kw_only=True):
    body_size: float | None = None
