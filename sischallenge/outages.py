"""Trouble that passes, and is nobody's fault."""

from django.db import InterfaceError, OperationalError

DATABASE_OUTAGE = (InterfaceError, OperationalError)


def is_outage(error: BaseException | None) -> bool:
    """A file that is missing will not come back."""
    is_storage = isinstance(error, OSError) and not isinstance(error, FileNotFoundError)
    return is_storage or isinstance(error, DATABASE_OUTAGE)
