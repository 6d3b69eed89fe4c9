"""The one exception that users see: a stable code, and a message with the cause and the remedy."""

from enum import StrEnum
from typing import NamedTuple


class Code(StrEnum):
    """Every error's code. Clients match on these, so each keeps the case that it was given."""

    # Arguments.
    INVALID_ARGUMENTS = "invalid_arguments"
    INVALID_ANCHOR = "invalid_anchor"
    INVALID_SELECTION = "invalid_selection"
    INVALID_QUOTE = "invalid_quote"
    INVALID_QUERY = "invalid_query"
    MISSING_SOURCE = "missing_source"
    EMPTY_QUERY = "empty_query"
    QUERY_TOO_LONG = "query_too_long"
    INVALID_CURSOR = "invalid_cursor"
    STALE_CURSOR = "stale_cursor"
    PLACE_NOT_FOUND = "place_not_found"
    SECTION_NOT_FOUND = "section_not_found"
    PAGE_UNAVAILABLE = "page_unavailable"

    # Files and the network.
    SOURCE_NOT_FOUND = "source_not_found"
    SOURCE_CHANGED = "source_changed"
    NOT_A_FILE = "not_a_file"
    PATH_DENIED = "path_denied"
    DOCUMENT_TOO_LARGE = "document_too_large"
    UNSUPPORTED_FORMAT = "unsupported_format"
    INVALID_SOURCE = "invalid_source"
    URL_DENIED = "url_denied"
    REDIRECT_DENIED = "redirect_denied"
    FETCH_FAILED = "fetch_failed"
    FETCH_TIMEOUT = "fetch_timeout"
    INVALID_ENVELOPE = "invalid_envelope"
    CLOUD_OCR_FAILED = "cloud_ocr_failed"

    # The machine.
    INVALID_SETTING = "invalid_setting"
    EXTRA_MISSING = "extra_missing"
    STORAGE_FAILED = "storage_failed"
    CACHE_LOCKED = "cache_locked"
    UNSAFE_CACHE_PERMISSIONS = "unsafe_cache_permissions"
    CACHE_GENERATION_MISSING = "cache_generation_missing"
    CORRUPT_GENERATION = "corrupt_generation"
    WORKER_UNAVAILABLE = "worker_unavailable"
    WORKER_CRASHED = "worker_crashed"
    SUBPROCESS_TIMEOUT = "subprocess_timeout"
    SUBPROCESS_MEMORY_LIMIT = "subprocess_memory_limit"
    OCR_UNAVAILABLE = "ocr_unavailable"
    SEMANTIC_DISABLED = "semantic_disabled"
    SEMANTIC_UNAVAILABLE = "semantic_unavailable"
    SCHEDULER_UNREACHABLE = "scheduler_unreachable"
    INTERNAL_ERROR = "internal_error"
    STILL_READING = "STILL_READING"

    # Reading.
    MALFORMED_DOCUMENT = "malformed_document"
    PAGE_EXTRACTION_FAILED = "page_extraction_failed"
    PAGE_UNREADABLE = "page_unreadable"
    RENDER_FAILED = "render_failed"
    DOCUMENT_INCOMPLETE = "DOCUMENT_INCOMPLETE"
    NOT_TEXT = "NOT_TEXT"
    NOT_A_MAIL = "NOT_A_MAIL"
    IMAGE_TOO_LARGE = "IMAGE_TOO_LARGE"
    NESTED_TOO_DEEPLY = "NESTED_TOO_DEEPLY"
    NOT_AN_OFFICE_FILE = "NOT_AN_OFFICE_FILE"
    OFFICE_DAMAGED = "OFFICE_DAMAGED"
    OFFICE_ENCRYPTED = "OFFICE_ENCRYPTED"
    OFFICE_OLD_FORMAT = "OFFICE_OLD_FORMAT"
    OFFICE_TOO_LARGE = "OFFICE_TOO_LARGE"
    OFFICE_WRONG_TYPE = "OFFICE_WRONG_TYPE"

    # Writing.
    OUTPUT_EXISTS = "output_exists"
    DOCUMENT_SIGNED = "document_signed"
    FILE_CHANGED = "FILE_CHANGED"
    FILE_EXISTS = "FILE_EXISTS"
    FILE_LOCKED = "FILE_LOCKED"
    FILE_READ_ONLY = "FILE_READ_ONLY"
    NOTHING_TO_UNDO = "NOTHING_TO_UNDO"
    DUPLICATE_TITLE = "DUPLICATE_TITLE"
    GENERIC_TITLE = "GENERIC_TITLE"
    NOT_A_WORD_FILE = "NOT_A_WORD_FILE"
    DOCUMENT_PROTECTED = "DOCUMENT_PROTECTED"
    EDIT_AMBIGUOUS = "EDIT_AMBIGUOUS"
    EDIT_NO_MATCH = "EDIT_NO_MATCH"
    EDIT_REFUSED = "EDIT_REFUSED"
    INVALID_COLOR = "INVALID_COLOR"
    INVALID_FOOTNOTE = "INVALID_FOOTNOTE"
    INVALID_IMAGE = "INVALID_IMAGE"
    INVALID_TABLE = "INVALID_TABLE"

    # Writing workbooks.
    NOT_A_WORKBOOK = "NOT_A_WORKBOOK"
    GENERIC_SHEET_NAME = "GENERIC_SHEET_NAME"
    INVALID_SHEET_NAME = "INVALID_SHEET_NAME"
    SHEET_NOT_FOUND = "SHEET_NOT_FOUND"
    SHEET_TOO_LARGE = "SHEET_TOO_LARGE"
    INVALID_CELL = "INVALID_CELL"
    INVALID_CHART = "INVALID_CHART"
    INVALID_TABLE_HEADER = "INVALID_TABLE_HEADER"
    CELLS_MERGED = "CELLS_MERGED"
    PART_OF_ARRAY = "PART_OF_ARRAY"
    ROWS_CANNOT_MOVE = "ROWS_CANNOT_MOVE"
    TABLE_LINKED = "TABLE_LINKED"
    TOO_MANY_STYLES = "TOO_MANY_STYLES"

    # Projects.
    PROJECT_BUSY = "PROJECT_BUSY"
    PROJECT_FILE_DAMAGED = "PROJECT_FILE_DAMAGED"
    PROJECT_FILE_TOO_LARGE = "PROJECT_FILE_TOO_LARGE"
    NOT_REGISTERED = "NOT_REGISTERED"
    NOT_WATCHED = "NOT_WATCHED"
    BASELINE_UNUSABLE = "BASELINE_UNUSABLE"
    BLUEPRINT_MISMATCH = "BLUEPRINT_MISMATCH"
    BLUEPRINT_NOT_FOUND = "BLUEPRINT_NOT_FOUND"
    NO_HEADINGS = "NO_HEADINGS"
    CITATION_NOT_FOUND = "CITATION_NOT_FOUND"

    # The `pdf_*` tools alone.
    ACTIVE_GENERATION = "active_generation"
    BUDGET_EXHAUSTED = "budget_exhausted"
    CHANGED_CURSOR_ARGUMENTS = "changed_cursor_arguments"
    CLOSED_DOCUMENT = "closed_document"
    CURSOR_TOO_LARGE = "cursor_too_large"
    DELETED_GENERATION = "deleted_generation"
    EVICTED_GENERATION = "evicted_generation"
    EXPIRED_PROCESS_STATE = "expired_process_state"
    INVALID_CURSOR_CONTEXT = "invalid_cursor_context"
    INVALID_PAGE_RANGE = "invalid_page_range"
    INVALID_RESOURCE_URI = "invalid_resource_uri"
    MISSING_ASSET = "missing_asset"
    PROCESS_LOCAL_RESOURCE_EXPIRED = "process_local_resource_expired"
    RESPONSE_BUDGET_EXCEEDED = "response_budget_exceeded"
    RETIRED_CURSOR_KEY = "retired_cursor_key"
    STALE_EXTRACTION_FINGERPRINT = "stale_extraction_fingerprint"
    STALE_MARKDOWN_RESOURCE = "stale_markdown_resource"
    STALE_REFERENCE = "stale_reference"
    CACHE_GENERATION_IN_USE = "CACHE_GENERATION_IN_USE"
    INVALID_TABLE_SELECTION = "INVALID_TABLE_SELECTION"
    MARKDOWN_CACHE_WRITE_FAILED = "MARKDOWN_CACHE_WRITE_FAILED"
    MARKDOWN_EXPORT_TOO_LARGE = "MARKDOWN_EXPORT_TOO_LARGE"
    MARKDOWN_SERIALIZATION_FAILED = "MARKDOWN_SERIALIZATION_FAILED"
    MARKDOWN_SERIALIZATION_MEMORY_LIMIT = "MARKDOWN_SERIALIZATION_MEMORY_LIMIT"
    MARKDOWN_SERIALIZATION_TIMEOUT = "MARKDOWN_SERIALIZATION_TIMEOUT"
    SOURCE_HANDLE_ALREADY_CLOSED = "SOURCE_HANDLE_ALREADY_CLOSED"
    SOURCE_HANDLE_REQUIRED = "SOURCE_HANDLE_REQUIRED"
    SOURCE_HANDLE_UNKNOWN = "SOURCE_HANDLE_UNKNOWN"
    TABLE_SELECTION_NOT_APPLICABLE = "TABLE_SELECTION_NOT_APPLICABLE"

    # Why a PDF could not be parsed. That contract closes the set.
    PDF_INVALID_SIGNATURE = "PDF_INVALID_SIGNATURE"
    PDF_TRUNCATED = "PDF_TRUNCATED"
    PDF_INVALID_STARTXREF = "PDF_INVALID_STARTXREF"
    PDF_INVALID_XREF = "PDF_INVALID_XREF"
    PDF_UNSUPPORTED_ENCRYPTION = "PDF_UNSUPPORTED_ENCRYPTION"
    PDF_PASSWORD_REQUIRED = "PDF_PASSWORD_REQUIRED"
    PDF_DECOMPRESSION_LIMIT = "PDF_DECOMPRESSION_LIMIT"
    PDF_PAGE_LIMIT = "PDF_PAGE_LIMIT"
    PDF_PARSER_TIMEOUT = "PDF_PARSER_TIMEOUT"
    PDF_PARSER_CRASH = "PDF_PARSER_CRASH"
    PDF_UNSUPPORTED_FEATURE = "PDF_UNSUPPORTED_FEATURE"
    PDF_MALFORMED_UNKNOWN = "PDF_MALFORMED_UNKNOWN"


class QuireError(Exception):
    """A failure to report as it is. The message never holds a stack or a parser's own words."""

    def __init__(self, code: Code, message: str, **details: object) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message
        self.details = details  # Further keys of a reply in JSON.

    def __str__(self) -> str:
        return self.message

    @property
    def line(self) -> str:
        """The failure as text replies, reports and the command line show it."""
        return f"{self.message} [{self.code}]"


def invalid_arguments(sentence: str) -> QuireError:
    return QuireError(Code.INVALID_ARGUMENTS, f"{sentence}.")


class Faults(NamedTuple):
    """What it is called when a worker runs out of time, crashes or fails unexpectedly."""

    timeout: Code = Code.SUBPROCESS_TIMEOUT
    crash: Code = Code.WORKER_CRASHED
    unexpected: Code = Code.MALFORMED_DOCUMENT


# A worker's own words are never shown under these codes.
MESSAGES = {
    Code.SUBPROCESS_TIMEOUT: (
        "The work took too long and was stopped. If you trust the file, raise "
        "QUIRE_SLOW_PAGE_TIMEOUT_MS."
    ),
    Code.SUBPROCESS_MEMORY_LIMIT: (
        "The work needed more memory than a worker may use. If you trust the file, raise "
        "QUIRE_SUBPROCESS_MEMORY_BYTES."
    ),
    Code.WORKER_CRASHED: "The worker crashed. Try again, or save the file anew.",
    Code.WORKER_UNAVAILABLE: "No worker could be started. Run `quire doctor`.",
    Code.PDF_INVALID_SIGNATURE: "The file is not a PDF. Check its type, or export it as a PDF.",
    Code.PDF_TRUNCATED: "The PDF is cut short and cannot be repaired. Download or save it again.",
    Code.PDF_INVALID_STARTXREF: (
        "The PDF's pointer to its object table is broken beyond repair. Get a fresh copy."
    ),
    Code.PDF_INVALID_XREF: "The PDF's object table is broken beyond repair. Get a fresh copy.",
    Code.PDF_UNSUPPORTED_ENCRYPTION: (
        "The PDF uses certificate or DRM encryption. Save an unprotected copy from its viewer."
    ),
    Code.PDF_PASSWORD_REQUIRED: (
        "The PDF needs a password, and none was given or it is wrong. Pass it as `password`."
    ),
    Code.PDF_DECOMPRESSION_LIMIT: (
        "The content expands past the limit. If you trust the file, raise "
        "QUIRE_MAX_DECOMPRESSED_BYTES."
    ),
    Code.PDF_PAGE_LIMIT: "The PDF has too many pages. Split it, or raise QUIRE_MAX_PAGES.",
    Code.PDF_PARSER_TIMEOUT: (
        "Parsing took too long and was stopped. If you trust the file, raise "
        "QUIRE_PAGE_TIMEOUT_MS (QUIRE_SLOW_PAGE_TIMEOUT_MS for OCR and the layout model)."
    ),
    Code.PDF_PARSER_CRASH: "The parser crashed. Try again, or print the file to a new PDF.",
    Code.PDF_UNSUPPORTED_FEATURE: (
        "The PDF relies on a feature that cannot be read. Print it to a new PDF."
    ),
    Code.PDF_MALFORMED_UNKNOWN: "The PDF's structure is damaged beyond repair. Get a fresh copy.",
}


def standard_error(code: Code) -> QuireError:
    return QuireError(code, MESSAGES[code])
