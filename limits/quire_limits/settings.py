"""Every setting, declared once. Parsing, `--help` and docs/configuration.md come from here."""

import os
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from quire_model.jobs import ParseLimits
from quire_model.pages import Effort, ExtractionOptions, OcrPolicy

MIB = 2**20
CacheMode = Literal["persistent", "ephemeral", "none"]
Positive = Annotated[int, Meta(ge=1, le=2**53)]
Texts = tuple[str, ...]

_MAX_DEFAULT_WORKERS = 8  # Past this the front, not the workers, sets the pace.


def about(
    description: str,
    *,
    flag: str | None = None,
    variable: str | None = None,
    unprefixed: tuple[str, ...] = (),
) -> Meta:
    """Describe a setting. Unless given, its variable is a prefix and its name in capitals."""
    extra = {"flag": flag, "variable": variable, "unprefixed": unprefixed}
    return Meta(description=description, extra=extra)


def _up_to(maximum: int) -> Meta:
    return Meta(ge=1, le=maximum)


class Settings(msgspec.Struct, kw_only=True, frozen=True):
    # Access
    allow_roots: Annotated[
        Texts,
        about("Folders that tools may use.", flag="--allow-root", variable="ALLOW_ROOTS_JSON"),
    ] = ()
    deny_roots: Annotated[
        Texts,
        about("Folders that are always refused.", flag="--deny-root", variable="DENY_ROOTS_JSON"),
    ] = ()
    unrestricted_local_access: Annotated[
        bool, about("Allow every local path not denied.", flag="--unrestricted-local-access")
    ] = False
    allow_unc: Annotated[bool, about("Allow Windows network paths.", flag="--allow-unc")] = False
    allow_hosts: Annotated[
        Texts,
        about(
            "`HOST[:PORT]` entries that HTTPS may reach although their address is not public.",
            flag="--allow-host",
            variable="ALLOW_HOSTS_JSON",
        ),
    ] = ()
    project_root: Annotated[
        str | None,
        about(
            "Where the registry, DNA and `docs/` live. By default the working directory if it is "
            "allowed, else the first allow root.",
            flag="--project-root",
        ),
    ] = None
    tools: Annotated[
        str,
        Meta(pattern=r"^(reading|pdf|authoring)( *, *(reading|pdf|authoring))*$"),
        about("The groups of tools to offer, separated by commas.", flag="--tools"),
    ] = "reading,pdf,authoring"
    read_only: Annotated[bool, about("Drop every tool that writes.", flag="--read-only")] = False

    # Extraction
    effort: Annotated[
        Effort, about("When the layout model runs: never, where unsure, always.", flag="--effort")
    ] = "auto"
    ocr_policy: Annotated[
        OcrPolicy,
        about("OCR for scans, for nothing, or for every image too.", flag="--ocr-policy"),
    ] = "auto"
    ocr_language: Annotated[
        str,
        Meta(pattern=r"^[A-Za-z_]{3,24}(\+[A-Za-z_]{3,24}){0,7}$"),
        about("Tesseract language codes, such as `eng+deu`.", flag="--ocr-language"),
    ] = "eng"

    # Limits
    max_document_bytes: Annotated[Positive, about("The largest source file.")] = 250 * MIB
    max_pages: Annotated[Positive, about("The most pages, slides or frames in a file.")] = 5000
    max_decompressed_bytes: Annotated[
        Positive, about("How far a PDF page's streams or an Office package may expand.")
    ] = 512 * MIB
    subprocess_memory_bytes: Annotated[Positive, about("Memory for each worker.")] = 2048 * MIB
    page_timeout_ms: Annotated[Positive, about("Processor time for parsing one page.")] = 5000
    slow_page_timeout_ms: Annotated[
        Positive,
        about(
            "Processor time for a page that needs the model or OCR, a render, or an Office step."
        ),
    ] = 30_000
    extraction_timeout_ms: Annotated[
        Positive, about("`pdf_open` returns what is ready 2 s before this.")
    ] = 50_000
    workers: Annotated[
        Annotated[int, _up_to(256)] | None,
        about("Jobs run at once. By default one for each core, up to 8.", flag="--workers"),
    ] = None
    worker_start: Annotated[
        Literal["auto", "spawn"],
        about("`spawn` starts, shares and monitors workers on Linux as on Windows and macOS."),
    ] = "auto"

    # Cache
    cache_mode: Annotated[
        CacheMode,
        about(
            "Keep results across restarts, while the server runs, or only while in use.",
            flag="--cache-mode",
        ),
    ] = "persistent"
    cache_dir: Annotated[
        str | None,
        about(
            "By default `pdf-decompiler-mcp` in the user's cache folder.", flag="--cache-directory"
        ),
    ] = None
    cache_retention_days: Annotated[
        float, Meta(ge=0, le=1e6), about("Unused results are evicted after this long.")
    ] = 30
    cache_max_bytes: Annotated[Positive, about("The cache is evicted down to this.")] = 2048 * MIB
    allow_shared_cache_root: Annotated[
        bool, about("Start even if other users could tamper with the cache folder.")
    ] = False
    cursor_ttl_ms: Annotated[Positive, about("How long a cursor stays valid.")] = 3_600_000

    # Replies
    search_max_bytes: Annotated[Positive, about("Default size of a `search-docs` reply.")] = 6000
    read_max_bytes: Annotated[Positive, about("Default size of a `read-doc` reply.")] = 24_000
    markdown_max_bytes: Annotated[
        int, _up_to(64 * MIB), about("Full Markdown export: its size.")
    ] = 16 * MIB
    markdown_max_cache_entry_bytes: Annotated[
        int, _up_to(64 * MIB), about("Full Markdown export: its size in the cache.")
    ] = 16 * MIB
    markdown_max_buffer_bytes: Annotated[
        int, _up_to(32 * MIB), about("Full Markdown export: the size of one page.")
    ] = 8 * MIB
    markdown_timeout_ms: Annotated[
        int, _up_to(120_000), about("Full Markdown export: its deadline.")
    ] = 30_000
    markdown_max_elements: Annotated[
        int, _up_to(500_000), about("Full Markdown export: its elements.")
    ] = 100_000
    markdown_max_table_rows: Annotated[
        int, _up_to(250_000), about("Full Markdown export: its table rows.")
    ] = 50_000
    markdown_max_table_cells: Annotated[
        int, _up_to(2_000_000), about("Full Markdown export: its table cells.")
    ] = 500_000

    # Semantic search
    semantic_enabled: Annotated[
        bool, about("Turn on semantic and hybrid search (the `semantic` extra).")
    ] = False
    semantic_allow_download: Annotated[
        bool, about("Allow the one download of the pinned model from huggingface.co.")
    ] = False
    semantic_model_dir: Annotated[
        str | None, about("A folder that already holds the pinned model.")
    ] = None

    # Document tools, bridges and cloud OCR
    read_doc_max_bytes: Annotated[
        Positive, about("The largest remote read.", unprefixed=("READ_DOC_MAX_BYTES",))
    ] = 50 * MIB
    write_doc_max_bytes: Annotated[
        Positive, about("The largest upload.", unprefixed=("WRITE_DOC_MAX_BYTES",))
    ] = 25 * MIB
    client_type: Annotated[
        Literal["agent", "interactive"] | None,
        about("The default `clientHint`.", unprefixed=("MCP_CLIENT_TYPE",)),
    ] = None
    vision_api_key: Annotated[
        str | None,
        about("Turns on cloud OCR for `read-doc`.", unprefixed=("Z_AI_API_KEY", "ZAI_API_KEY")),
    ] = None
    vision_provider: Annotated[
        str,
        about(
            "Anything but `zai`, such as `lm-studio`, keeps scans local although a key is set.",
            unprefixed=("VISION_PROVIDER",),
        ),
    ] = "zai"
    vision_base_url: Annotated[
        str | None, about("Cloud OCR: the service's address.", unprefixed=("Z_AI_BASE_URL",))
    ] = None
    vision_mode: Annotated[
        str | None,
        about(
            "Cloud OCR: `ZAI`, `Z_AI` or `Z` picks api.z.ai over open.bigmodel.cn.",
            unprefixed=("Z_AI_MODE", "PLATFORM_MODE"),
        ),
    ] = None
    vision_coding_plan: Annotated[
        bool,
        about("Cloud OCR: use api.z.ai's coding-plan address.", unprefixed=("Z_AI_CODING_PLAN",)),
    ] = True
    vision_model: Annotated[
        str, about("Cloud OCR: the model.", unprefixed=("Z_AI_VISION_MODEL",))
    ] = "glm-4.6v"
    vision_max_tokens: Annotated[
        Positive, about("Cloud OCR: tokens a page.", unprefixed=("Z_AI_VISION_MODEL_MAX_TOKENS",))
    ] = 32_768
    vision_timeout_ms: Annotated[
        Positive, about("Cloud OCR: deadline for a page.", unprefixed=("Z_AI_TIMEOUT",))
    ] = 300_000
    skip_table_extraction: Annotated[
        bool,
        about("Cloud OCR: `false` also asks for tables.", unprefixed=("SKIP_TABLE_EXTRACTION",)),
    ] = True
    table_extractor_timeout_ms: Annotated[
        Positive, about("Cloud OCR: deadline for tables.", unprefixed=("TABLE_EXTRACTOR_TIMEOUT",))
    ] = 15_000

    # Diagnostics
    debug: Annotated[
        bool, about("Log stacks and workers' stderr, which may quote documents.", flag="--debug")
    ] = False
    timing: Annotated[bool, about("Report each call's phases, in the reply and on stderr.")] = False

    @property
    def worker_count(self) -> int:
        usable = getattr(os, "sched_getaffinity", None)
        cores = len(usable(0)) if usable else os.cpu_count() or 1
        return self.workers or min(cores, _MAX_DEFAULT_WORKERS)

    @property
    def uses_cloud_ocr(self) -> bool:
        provider = "".join(filter(str.isalnum, self.vision_provider)).lower()  # Z.AI, z_ai
        return bool(self.vision_api_key) and provider == "zai"

    @property
    def extraction_options(self) -> ExtractionOptions:
        return ExtractionOptions(
            effort=self.effort, ocr_policy=self.ocr_policy, ocr_language=self.ocr_language
        )

    @property
    def parse_limits(self) -> ParseLimits:
        return ParseLimits(
            max_pages=self.max_pages, max_decompressed_bytes=self.max_decompressed_bytes
        )

    def replace(self, **changes: Any) -> "Settings":
        return msgspec.structs.replace(self, **changes)
