"""What layout was unsure of, in words that stand beside it in a reply."""

from quire_model.elements import Block, Element, Table

MIN_TRUSTED_TABLE = 0.6


def doubt_about(element: Element) -> str | None:
    if isinstance(element, Table) and element.confidence < MIN_TRUSTED_TABLE:
        return "(This table's rows and columns are uncertain. Check it with view-page.)"
    if isinstance(element, Block) and element.role == "formula" and element.box:
        is_guess = element.code_language != "latex" or "\ufffd" in element.text
        return "(This formula may be misread. Check it with view-page.)" if is_guess else None
    return None
