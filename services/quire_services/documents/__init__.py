"""Documents through the cache: what is stored is read, and what is missing goes to a worker."""

from quire_services.documents.document import Document
from quire_services.documents.library import Library
from quire_services.documents.sources import Source
from quire_services.documents.stored import StoredDocument

__all__ = ["Document", "Library", "Source", "StoredDocument"]
