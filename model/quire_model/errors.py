"""The one exception that users see: a stable code, and a message with the cause and the remedy."""

from enum import StrEnum


class QuireError(Exception):
    """A failure to report as it is. The message never holds a stack or a parser's own words."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


class PdfFault(StrEnum):
    """Why a PDF could not be parsed. The set is closed by the `pdf_*` tools' contract."""

    INVALID_SIGNATURE = "PDF_INVALID_SIGNATURE"
    TRUNCATED = "PDF_TRUNCATED"
    INVALID_STARTXREF = "PDF_INVALID_STARTXREF"
    INVALID_XREF = "PDF_INVALID_XREF"
    UNSUPPORTED_ENCRYPTION = "PDF_UNSUPPORTED_ENCRYPTION"
    PASSWORD_REQUIRED = "PDF_PASSWORD_REQUIRED"
    DECOMPRESSION_LIMIT = "PDF_DECOMPRESSION_LIMIT"
    PAGE_LIMIT = "PDF_PAGE_LIMIT"
    PARSER_TIMEOUT = "PDF_PARSER_TIMEOUT"
    PARSER_CRASH = "PDF_PARSER_CRASH"
    UNSUPPORTED_FEATURE = "PDF_UNSUPPORTED_FEATURE"
    MALFORMED_UNKNOWN = "PDF_MALFORMED_UNKNOWN"


PDF_MESSAGES = {
    PdfFault.INVALID_SIGNATURE: "The file is not a PDF. Check its type, or export it as a PDF.",
    PdfFault.TRUNCATED: "The PDF is cut short and cannot be repaired. Download or save it again.",
    PdfFault.INVALID_STARTXREF: (
        "The PDF's pointer to its object table is broken beyond repair. Get a fresh copy."
    ),
    PdfFault.INVALID_XREF: "The PDF's object table is broken beyond repair. Get a fresh copy.",
    PdfFault.UNSUPPORTED_ENCRYPTION: (
        "The PDF uses certificate or DRM encryption. Save an unprotected copy from its viewer."
    ),
    PdfFault.PASSWORD_REQUIRED: (
        "The PDF needs a password, and none was given or it is wrong. Pass it as `password`."
    ),
    PdfFault.DECOMPRESSION_LIMIT: (
        "The content expands past the limit. If you trust the file, raise "
        "QUIRE_MAX_DECOMPRESSED_BYTES."
    ),
    PdfFault.PAGE_LIMIT: "The PDF has too many pages. Split it, or raise QUIRE_MAX_PAGES.",
    PdfFault.PARSER_TIMEOUT: (
        "Parsing took too long and was stopped. If you trust the file, raise "
        "QUIRE_PAGE_TIMEOUT_MS (QUIRE_SLOW_PAGE_TIMEOUT_MS for OCR and the layout model)."
    ),
    PdfFault.PARSER_CRASH: "The parser crashed. Try again, or print the file to a new PDF.",
    PdfFault.UNSUPPORTED_FEATURE: (
        "The PDF relies on a feature that cannot be read. Print it to a new PDF."
    ),
    PdfFault.MALFORMED_UNKNOWN: "The PDF's structure is damaged beyond repair. Get a fresh copy.",
}


def pdf_error(fault: PdfFault) -> QuireError:
    return QuireError(fault, PDF_MESSAGES[fault])
