"""Documents through the cache: what is stored is read, and what is missing goes to a worker."""

from quire_retrieval.library.library import Library
from quire_retrieval.library.pdf import PdfDocument
from quire_retrieval.library.sources import Source
from quire_retrieval.library.stored import StoredDocument

__all__ = ["Library", "PdfDocument", "Source", "StoredDocument"]
