"""Where uploaded files are stored, and under which names they leave."""

import re
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import PurePosixPath
from typing import Any
from uuid import uuid4

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Model
from django.db.models.fields.files import FieldFile

_stored: ContextVar[list[str]] = ContextVar("stored")


def stored_path(instance: Model, name: str) -> str:
    """A folder to each file, so that it keeps its name: a lone MOTS file is known by it."""
    safe_name = re.sub(r"[^A-Za-z0-9 ._-]|\.(?=\.)", "_", name)[-100:].strip(". ") or "file"
    path = f"{instance._meta.model_name}/{uuid4().hex}/{safe_name}"
    _stored.get([]).append(path)
    return path


@contextmanager
def discarding_files_on_error() -> Iterator[None]:
    """What a rollback does for rows, for the files that are stored within."""
    paths: list[str] = []
    token = _stored.set(paths)
    try:
        yield
    except BaseException:
        for path in paths:
            with suppress(OSError):
                default_storage.delete(path)
        raise
    finally:
        _stored.reset(token)


def own_name(file: FieldFile) -> str:
    return PurePosixPath(str(file)).name


def add_to_zip(archive: zipfile.ZipFile, folder: str, file: FieldFile) -> str:
    """Adds a stored file to a zip, and returns its path there."""
    name = f"{folder}/{own_name(file)}"
    with file.open("rb"), archive.open(name, "w", force_zip64=True) as entry:
        shutil.copyfileobj(file, entry)
    return name


def delete_file(instance: Any, **_: Any) -> None:
    """For `post_delete`: a file goes once its row is surely gone."""

    def delete() -> None:
        instance.file.delete(save=False)

    transaction.on_commit(delete, robust=True)
