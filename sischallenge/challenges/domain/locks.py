"""Row locks, held until the transaction ends. Their order: challenge, team, phases, submission."""

from django.conf import settings
from django.db import connection
from django.db.models import Model


def locked[Row: Model](row: Row) -> Row:
    """A fresh copy of the row. Others can still insert rows that refer to it."""
    return row.__class__._default_manager.select_for_update(no_key=True).get(pk=row.pk)


def release_locks_if_frozen() -> None:
    """Has PostgreSQL end this transaction, should its process stall for longer than a lease."""
    if connection.vendor == "postgresql":
        milliseconds = str(int(1000 * settings.LEASE_SECONDS))
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT set_config('idle_in_transaction_session_timeout', %s, true)", [milliseconds]
            )
