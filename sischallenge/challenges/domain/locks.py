"""Row locks, held until the transaction ends. Take a team's before a phase's."""

from typing import TypeVar

from django.db.models import Model

Row = TypeVar("Row", bound=Model)


def locked(row: Row) -> Row:
    """A fresh copy of the row. Others can still insert rows that refer to it."""
    return type(row)._default_manager.select_for_update(no_key=True).get(pk=row.pk)
