"""What `quire doctor` checks. Each check does the real thing, with the operator's settings."""

import os
import platform
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from importlib import import_module
from pathlib import Path
from typing import Literal

import msgspec

from quire_cache.location import cache_folder, persistent_store
from quire_front import __version__
from quire_front.catalog import GROUPS, load_tool
from quire_front.cli.operating.specimens import FIGURE, scanned_pdf, typed_pdf
from quire_limits.paths import PathPolicy
from quire_limits.settings import Settings
from quire_limits.settings_input import path_policy
from quire_limits.wire import Protection
from quire_model.elements import Block
from quire_model.errors import QuireError
from quire_model.jobs import Picture, RenderPage
from quire_model.pages import ExtractionOptions
from quire_services.documents.sources import source_of_bytes
from quire_services.failures import as_quire_error
from quire_services.runtime import Services, running_services
from quire_services.search.semantic.model import SemanticModel

_SERVER_MODULES = ("quire_front.server", "cryptography.hazmat.primitives.hmac", "tantivy")
_SCAN_PIXELS = 1500
_MODEL_SECONDS = 600  # It may have to be downloaded.
_REINSTALL = "Reinstall Quire; --debug shows the cause."


class Finding(msgspec.Struct, frozen=True):
    """A `warn` leaves Quire usable. Its text, like that of a `FAIL`, ends with the remedy."""

    verdict: Literal["ok", "warn", "FAIL"]
    subject: str
    text: str


async def examine(settings: Settings) -> AsyncIterator[Finding]:
    yield check_runtime()
    for finding in check_roots(settings):
        yield finding
    yield check_cache(settings)
    # A bad root or cache must not hide what the workers can do.
    async with running_services(settings.replace(cache_mode="none", project_root=None)) as services:
        extraction, picture = await check_extraction(services)
        yield extraction
        if services.pool.protection:
            yield check_sandbox(services.pool.protection, sys.platform)
        if picture:
            yield await check_ocr(services, picture)
        if settings.semantic_enabled:
            yield await check_semantic(services)


def check_runtime() -> Finding:
    try:
        for module in _SERVER_MODULES:
            import_module(module)
        tools = [load_tool(name) for names in GROUPS.values() for name in names]
    except (ImportError, OSError) as error:
        return Finding("FAIL", "runtime", f"The server cannot load: {error}. Reinstall Quire.")
    system = f"{platform.system()} {platform.machine()}"
    text = (
        f"Quire {__version__} with {len(tools)} tools, Python {platform.python_version()}, {system}"
    )
    return Finding("ok", "runtime", text)


def check_roots(settings: Settings) -> Iterator[Finding]:
    try:
        policy = path_policy(settings)
    except QuireError as error:
        yield Finding("FAIL", "roots", error.message)
        return
    if policy.unrestricted:
        yield Finding("warn", "roots", "Every local file is reachable. Prefer --allow-root FOLDER.")
    elif not policy.roots:
        yield Finding("FAIL", "roots", "No folder is allowed. Pass --allow-root FOLDER.")
    writes = "authoring" in settings.tools and not settings.read_only
    for root in policy.roots:
        yield _check_root(policy, root, must_write=writes and root == policy.project_root)


def _check_root(policy: PathPolicy, root: Path, *, must_write: bool) -> Finding:
    try:
        if policy.resolve(root).is_dir():
            os.scandir(root).close()
    except QuireError as error:
        cause = (
            "Check the spelling, or connect its drive." if policy.allows(root) else error.message
        )
        return Finding("FAIL", "roots", f"{root} cannot be used. {cause}")
    except OSError as error:
        remedy = "Give this user access; on macOS, also under Privacy & Security."
        return Finding("FAIL", "roots", f"{root} cannot be listed: {error.strerror}. {remedy}")
    if must_write and (why := _write_failure(root)):
        remedy = "Name another folder with --project-root, or pass --read-only."
        return Finding("warn", "roots", f"{root} cannot take new documents: {why}. {remedy}")
    return Finding("ok", "roots", str(root))


def check_cache(settings: Settings) -> Finding:
    if settings.cache_mode != "persistent":
        return Finding("ok", "cache", f"Mode {settings.cache_mode}: nothing outlives the server")
    folder = cache_folder(settings)
    try:
        store = persistent_store(settings)
    except QuireError as error:
        return Finding("FAIL", "cache", f"{folder}: {error.message}")
    if cause := _write_failure(store.root.parent):
        remedy = "Free some space, or choose another folder with --cache-directory."
        return Finding("FAIL", "cache", f"{folder} cannot be written: {cause}. {remedy}")
    return Finding("ok", "cache", str(folder))


def _write_failure(folder: Path) -> str | None:
    try:
        with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
            probe.write(b"probe")
    except OSError as error:
        return error.strerror
    return None


async def check_extraction(services: Services) -> tuple[Finding, Picture | None]:
    """Also return a picture of the page, if it could be read and drawn."""
    options = ExtractionOptions(effort="best", ocr_policy="off")  # Runs the layout model too.
    try:
        if FIGURE not in await _text_of(services, typed_pdf(), options):
            return Finding("FAIL", "extraction", f"A test page was misread. {_REINSTALL}"), None
        async with services.library.open(source_of_bytes("test.pdf", typed_pdf())) as document:
            job = RenderPage(page=1, max_dimension=_SCAN_PIXELS, format="jpeg")
            picture = await document.render(job)
    except Exception as error:
        return Finding("FAIL", "extraction", as_quire_error(error).message), None
    return Finding("ok", "extraction", "A worker read and drew a test page"), picture


def check_sandbox(protection: Protection, system: str) -> Finding:
    memory = "memory is capped" if protection.memory else "memory is monitored"
    if protection.files and protection.network:
        return Finding("ok", "sandbox", f"Workers reach no other file and no network; {memory}")
    gaps = {"your other files": protection.files, "the network": protection.network}
    reach = " or ".join(name for name, is_closed in gaps.items() if not is_closed)
    remedy = (
        "Use Linux 5.13 or later with Landlock and seccomp enabled, also in a container."
        if system == "linux"
        else "For files that may be hostile, run Quire on Linux."
    )
    text = f"Workers have deadlines and their {memory}, but nothing bars them from {reach}."
    return Finding("warn", "sandbox", f"{text} {remedy}")


async def check_ocr(services: Services, picture: Picture) -> Finding:
    options = services.settings.extraction_options
    if options.ocr_policy == "off" or (options.effort, options.ocr_policy) == ("fast", "auto"):
        remedy = "For scans, use --ocr-policy auto and --effort auto."
        return Finding("warn", "OCR", f"These settings turn it off. {remedy}")
    try:
        text = await _text_of(services, scanned_pdf(picture), options)
    except QuireError as error:
        return Finding("FAIL", "OCR", error.message)
    if FIGURE not in text:
        remedy = "Try a scan in that language; if it fails too, reinstall Tesseract and its data."
        return Finding("warn", "OCR", f"{options.ocr_language} misread an English scan. {remedy}")
    return Finding("ok", "OCR", f"A worker read a test scan ({options.ocr_language})")


async def check_semantic(services: Services) -> Finding:
    try:
        await SemanticModel(services).embedder(time.monotonic() + _MODEL_SECONDS)
    except QuireError as error:
        return Finding("FAIL", "semantic", error.message)
    return Finding("ok", "semantic", "The embedding model loads, and is the pinned one")


async def _text_of(services: Services, pdf: bytes, options: ExtractionOptions) -> str:
    source = source_of_bytes("test.pdf", pdf)
    async with services.library.open(source, options=options) as document:
        (page,) = await document.read([1])
    if page.failure:
        raise page.failure
    return " ".join(element.text for element in page.elements if isinstance(element, Block))
