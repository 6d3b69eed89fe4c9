"""What `search-docs`, `quire search` and `pdf_search` share in the front."""

from typing import TYPE_CHECKING

from quire_services.runtime import Services
from quire_services.search.semantic.model import SemanticModel

if TYPE_CHECKING:
    from quire_services.search.folder.service import SearchService


def semantic_model(services: Services) -> SemanticModel:
    """For `services.shared`."""
    return SemanticModel(services.settings)


def search_service(services: Services) -> "SearchService":
    """For `services.shared`."""
    from quire_services.search.folder.service import SearchService

    return SearchService(services.library, services.shared(semantic_model), services.in_background)
