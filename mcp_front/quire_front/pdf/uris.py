"""Resource URIs. Each names its generation, so none is ever served from another."""

import re
from typing import Literal, cast
from urllib.parse import quote, unquote

import msgspec

from quire_model.errors import Code, QuireError
from quire_model.identity import Ref

MARKDOWN_FORMAT_VERSION: Literal[1] = 1

Kind = Literal["asset", "canonical", "markdown"]

_ROOT = "pdf-decompiler://document"
_TEMPLATE_ROOT = _ROOT + "/{documentId}/{extractionFingerprint}"
TEMPLATES = (
    (
        "pdf-resource",
        _TEMPLATE_ROOT + "/{kind}/{id}",
        "Kind `asset`: a figure or a render. Kind `canonical`: the whole model as JSON.",
    ),
    (
        "pdf-markdown",
        _TEMPLATE_ROOT + "/markdown/{markdownFormatVersion}/{serializerFingerprint}/full.md",
        "A complete document as Markdown.",
    ),
)
_URI = re.compile(
    _ROOT + r"/doc_(?P<sha256>[a-f0-9]{64})/(?P<fingerprint>[a-f0-9]{64})/"
    r"(?:(?P<kind>asset|canonical)/(?P<id>[^/?#]{1,256})"
    r"|markdown/(?P<export>[0-9]{1,4}/[a-f0-9]{64})/full\.md)"
)


class Address(msgspec.Struct, frozen=True):
    ref: Ref
    kind: Kind
    id: str  # For Markdown: the format version, a slash and the serializer's fingerprint.

    @property
    def uri(self) -> str:
        tail = f"{self.id}/full.md" if self.kind == "markdown" else quote(self.id, safe="")
        return f"{_ROOT}/{self.ref.document_id}/{self.ref.fingerprint}/{self.kind}/{tail}"


def parse_uri(uri: str) -> Address:
    found = _URI.fullmatch(uri)
    if found is None:
        raise QuireError(
            Code.INVALID_RESOURCE_URI, "Pass a resource URI exactly as a tool gave it."
        )
    ref = Ref(found["sha256"], found["fingerprint"])
    if found["export"]:
        return Address(ref, "markdown", found["export"])
    return Address(ref, cast(Kind, found["kind"]), unquote(found["id"]))
