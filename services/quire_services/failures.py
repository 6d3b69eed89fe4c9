"""Any exception as an error that a user can be shown."""

import logging

from quire_limits.files import storage_error
from quire_model.errors import Code, QuireError

log = logging.getLogger("quire")


def as_quire_error(error: BaseException) -> QuireError:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, QuireError):
        return error
    log.debug("Unexpected failure", exc_info=error)
    if isinstance(error, OSError) and error.strerror:
        return storage_error(error)
    return QuireError(
        Code.INTERNAL_ERROR,
        f"Quire failed unexpectedly ({type(error).__name__}). Use --debug to log the cause.",
    )
