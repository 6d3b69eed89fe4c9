"""A MIME message, and the text of its parts."""

import email.policy
from email.message import EmailMessage
from email.parser import BytesParser

from quire_model.errors import Code, QuireError
from quire_worker.flow.findings import Findings
from quire_worker.flow.spans import printable
from quire_worker.formats.text.decoding import decode

MAX_NESTING = 40
MAX_PARTS = 5000
# Senders name these, and write the larger sets that grew from them.
_LARGER = {"iso-8859-1": "cp1252", "gb2312": "gb18030", "shift_jis": "cp932", "euc-kr": "cp949"}


def parse_message(data: bytes) -> EmailMessage:
    """Nesting is checked while parsing, whose time grows with its square."""
    count = 0

    class Counted(EmailMessage):
        depth = 0

        def attach(self, payload: "Counted") -> None:  # type: ignore[override]
            nonlocal count
            count, payload.depth = count + 1, self.depth + 1
            if payload.depth > MAX_NESTING or count > MAX_PARTS:
                raise too_nested()
            super().attach(payload)

    return BytesParser(Counted, policy=email.policy.default).parsebytes(data)


def too_nested() -> QuireError:
    return QuireError(
        Code.NESTED_TOO_DEEPLY,
        f"The mail has parts nested over {MAX_NESTING} deep, or over {MAX_PARTS:,} of them. Save "
        "the part that you need as a file.",
    )


def bytes_of(part: EmailMessage) -> bytes:
    if part.get_content_maintype() == "message" and part.is_multipart():
        policy = email.policy.default.clone(refold_source="none", utf8=True)
        return b"".join(inner.as_bytes(policy=policy) for inner in inner_parts(part))
    data = part.get_payload(decode=True)
    return data if isinstance(data, bytes) else b""


def text_of(part: EmailMessage, findings: Findings) -> str:
    data, charset = bytes_of(part), part.get_content_charset("utf-8")
    try:
        return printable(data.decode(_LARGER.get(charset, charset)))
    except (LookupError, ValueError):  # The part is not in the encoding that it names.
        return decode(data, findings)


def inner_parts(part: EmailMessage) -> list[EmailMessage]:
    return [it for it in part.get_payload() if isinstance(it, EmailMessage)]
