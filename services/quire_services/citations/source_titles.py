"""What a footnote calls its source."""

import re

from quire_services.projects.placement import is_generic_title

# What programs put into a file's properties: its former name, their own default, a serial number.
_MACHINE_MADE = re.compile(
    r".*\.(docx?|xlsx?|pptx?|pdf|rtf|odt|txt|html?|dvi|tex|indd|qxd|fm|ps)|microsoft \w+ - .*"
    r"|(word|powerpoint) (document|presentation)|(document|book|slide|untitled)\W*\d+|[\W\d_]*",
    re.IGNORECASE,
)


def source_title(declared: str | None, file_name: str) -> str:
    """Return the source's own title if that means something, else its file's name."""
    title = " ".join((declared or "").split())
    return file_name if is_generic_title(title) or _MACHINE_MADE.fullmatch(title) else title
