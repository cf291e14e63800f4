"""Trouble that passes, and is nobody's fault."""

from django.core.files.storage import default_storage
from django.db import InterfaceError, OperationalError, connection

DATABASE_OUTAGE = (InterfaceError, OperationalError)


def is_outage(error: BaseException | None) -> bool:
    """Whether the error may pass by itself. A file that is missing will not come back."""
    is_storage = isinstance(error, OSError) and not isinstance(error, FileNotFoundError)
    return is_storage or isinstance(error, DATABASE_OUTAGE)


def services_answer() -> bool:
    """Whether the database and the storage are there at this moment."""
    try:
        if not connection.in_atomic_block:
            connection.close()  # the database may have ended only this connection
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
        default_storage.reach()  # type: ignore[attr-defined]
    except (OSError, *DATABASE_OUTAGE):
        return False
    return True
