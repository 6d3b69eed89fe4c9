"""Reads a mail: its headers and its body. What is attached are documents of their own."""

from collections.abc import Iterator
from email.message import EmailMessage
from functools import partial

from quire_model.elements import Block
from quire_model.errors import Code, QuireError
from quire_model.formats import FORMATS
from quire_model.parts import Entry
from quire_worker.flow.findings import Findings
from quire_worker.flow.spans import printable
from quire_worker.flow.story import Story, heading
from quire_worker.formats.flow_reader import FlowReader
from quire_worker.formats.html.elements import parse_html, read_html
from quire_worker.formats.mail.message import bytes_of, inner_parts, parse_message, text_of
from quire_worker.formats.rtf.elements import read_rtf
from quire_worker.formats.text.reader import paragraphs
from quire_worker.ooxml.package import COMPOUND_FILE_SIGNATURE

_HEADERS = ("From", "To", "Cc", "Bcc", "Reply-To", "Date")
_BODIES = ("text/plain", "text/rtf", "text/html")  # From poorest to richest.
_ENCRYPTED = ("application/pkcs7-mime", "application/x-pkcs7-mime", "multipart/encrypted")
_EXTENSIONS = {row.media_type: row.extensions[0] for row in FORMATS}


class Reader(FlowReader):
    def entries(self, data: bytes, findings: Findings) -> Iterator[Entry]:
        if data.startswith(COMPOUND_FILE_SIGNATURE):
            from quire_worker.formats.mail.outlook import message_of

            message = message_of(data)
        else:
            message = parse_message(data.removeprefix(b"\xef\xbb\xbf").lstrip())
        if not any(name in message for name in (*_HEADERS, "Subject")):
            what = "not a mail: it has no sender, date or subject" if data else "empty"
            raise QuireError(Code.NOT_A_MAIL, f"The file is {what}. Save it again.")
        story = Story()
        findings.metadata.title = _header(message, "Subject")[:1000] or None
        findings.metadata.author = _header(message, "From")[:1000] or None
        story.add(_header(message, "Subject"))
        story.end(heading(1))
        for name in _HEADERS:
            story.add(_header(message, name))
            story.end(Block(text=f"{name}: "))
        _read_part(message, story, findings)
        return story.entries()


def _header(message: EmailMessage, name: str) -> str:
    """Headers are shown as they were written, since the parser drops what it finds malformed."""
    values = []
    for key, raw in message.raw_items():
        if key.lower() == name.lower():
            text = str(raw).encode(errors="surrogateescape").decode(errors="replace")
            values.append(str(message.policy.header_fetch_parse("Subject", text)))
    return " ".join(printable(", ".join(values)).split())


def _read_part(part: EmailMessage, story: Story, findings: Findings) -> None:
    kind = part.get_content_type()
    if part.defects and part.get_content_maintype() == "multipart":
        findings.warn(
            "damaged_mail", "The mail is damaged or cut short. Some of it may be missing."
        )
    if kind in _ENCRYPTED:
        findings.warn(
            "encrypted_mail",
            "The mail is encrypted or sealed, and its body is not read. Print it to a PDF.",
        )
    elif kind.startswith("multipart/") and part.is_multipart():
        parts = inner_parts(part)
        best = max(reversed(parts), key=_richness, default=None)
        for inner in parts:
            # An alternative that is no body, such as an invitation, is attached.
            if kind != "multipart/alternative" or inner is best or not _richness(inner):
                _read_part(inner, story, findings)
    elif kind not in _BODIES or part.get_filename() or part.is_attachment():
        findings.attach(_name_of(part), partial(bytes_of, part))
    elif kind == "text/html":
        read_html(parse_html(text_of(part, findings)), story, findings)
    elif kind == "text/rtf":
        read_rtf(bytes_of(part), story, findings)
    else:
        story.blocks += ([entry.element] for entry in paragraphs(_plain_text(part, findings)))


def _richness(part: EmailMessage) -> int:
    filled = (it for it in part.walk() if it.is_multipart() or bytes_of(it).strip())
    kinds = {it.get_content_type() for it in filled}
    return max((rank for rank, kind in enumerate(_BODIES, 1) if kind in kinds), default=0)


def _plain_text(part: EmailMessage, findings: Findings) -> str:
    text = text_of(part, findings)
    if str(part.get_param("format", "")).lower() != "flowed":
        return text
    return text.replace(" \n", "" if str(part.get_param("delsp", "")).lower() == "yes" else " ")


def _name_of(part: EmailMessage) -> str:
    kind, name = part.get_content_type(), part.get_filename() or ""
    if kind == "message/rfc822" and part.is_multipart():
        name = name or "".join(_header(it, "Subject") for it in inner_parts(part))
        return name.replace("/", "-").removesuffix(".eml") + ".eml"
    extension = _EXTENSIONS.get(kind, ".txt" if kind.startswith("text/") else "")
    return name if "." in name else (name or "unnamed") + extension
