"""An error as the `pdf_*` tools report it, and the protection that a worker had."""

import sys

from msgspec import UNSET, UnsetType

from quire_front.pdf.base import Wire
from quire_limits.wire import Protection
from quire_model.errors import Code, QuireError

# Category, and whether it is Retryable, needs a Password, or needs a Configuration change.
_PARSER_FAULTS: dict[str, tuple[str, str]] = {
    Code.PDF_INVALID_SIGNATURE: ("invalid_pdf_signature", ""),
    Code.PDF_TRUNCATED: ("truncated_document", ""),
    Code.PDF_INVALID_STARTXREF: ("invalid_startxref", ""),
    Code.PDF_INVALID_XREF: ("invalid_cross_reference", ""),
    Code.PDF_UNSUPPORTED_ENCRYPTION: ("unsupported_encryption", "C"),
    Code.PDF_PASSWORD_REQUIRED: ("password_required", "RP"),
    Code.PDF_DECOMPRESSION_LIMIT: ("decompression_limit_exceeded", "C"),
    Code.PDF_PAGE_LIMIT: ("page_limit_exceeded", "C"),
    Code.PDF_PARSER_TIMEOUT: ("parser_timeout", "RC"),
    Code.PDF_PARSER_CRASH: ("parser_crash", "R"),
    Code.PDF_UNSUPPORTED_FEATURE: ("unsupported_pdf_feature", ""),
    Code.PDF_MALFORMED_UNKNOWN: ("unknown_malformed_structure", ""),
}
_MAX_MESSAGE_CHARACTERS = 800  # It must fit the text block, whatever argument it quotes.


class ErrorView(Wire):
    code: str
    message: str
    category: str | UnsetType = UNSET
    retryable: bool | UnsetType = UNSET
    requires_password: bool | UnsetType = UNSET
    requires_configuration_change: bool | UnsetType = UNSET


class ErrorData(Wire):
    error: ErrorView


def error_data(error: QuireError) -> ErrorData:
    code, message = str(error.code), error.message.encode(errors="replace").decode()
    if len(message) > _MAX_MESSAGE_CHARACTERS:
        half = _MAX_MESSAGE_CHARACTERS // 2
        message = f"{message[:half]}…{message[-half:]}"
    if code not in _PARSER_FAULTS:
        return ErrorData(ErrorView(code, message))
    category, flags = _PARSER_FAULTS[code]
    return ErrorData(ErrorView(code, message, category, "R" in flags, "P" in flags, "C" in flags))


def render_enforcement(protection: Protection | None) -> dict[str, str]:
    by_kernel = protection.memory if protection else sys.platform == "linux"
    return {
        "wallClock": "hard-runtime-termination",
        "imageDimension": "hard-runtime-enforced",
        "memory": "operating-system-enforced"
        if by_kernel
        else "monitored-best-effort-then-termination",
    }


def extraction_enforcement(protection: Protection) -> dict[str, str]:
    return render_enforcement(protection) | {
        "documentSize": "hard-pre-enforced",
        "pageCount": "hard-runtime-enforced-before-page-processing",
        "decompression": "hard-runtime-enforced-at-page-boundaries",
        "filesystem": "landlock-enforced" if protection.files else "not-enforced",
        "network": "seccomp-enforced" if protection.network else "not-enforced",
    }
