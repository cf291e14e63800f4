import hashlib
import os
import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files.storage import FileSystemStorage
from django.http import HttpRequest, HttpResponseBase

from sischallenge.serving.downloads import resumable

ABANDONED_SECONDS = 24 * 3600


class Disk(FileSystemStorage):
    """Files in the data folder. Each is whole on the disk before its row is committed."""

    def _save(self, name: str, content: Any) -> str:
        try:
            name = str(super()._save(name, content))  # type: ignore[misc]
            file = Path(self.path(name))
            for path in (file, file.parent, file.parent.parent):
                descriptor = os.open(path, os.O_RDONLY)
                try:
                    os.fsync(descriptor)
                finally:
                    os.close(descriptor)
        except OSError:
            self.delete(name)
            raise
        return name

    def _open(self, name: str, mode: str = "rb") -> Any:
        self.reach()
        return super()._open(name, mode)  # type: ignore[misc]

    def send(self, request: HttpRequest, name: str, as_name: str) -> HttpResponseBase:
        version = hashlib.sha256(name.encode()).hexdigest()[:32]  # no name is ever used again
        return resumable(request, self.open(name), as_name, version)

    def reach(self) -> None:
        if not (Path(self.location).is_dir() and os.access(self.location, os.R_OK | os.X_OK)):
            raise OSError(f"{self.location} is not there")  # an outage, unlike one lost file

    def delete(self, name: str) -> None:
        super().delete(name)
        with suppress(OSError):
            Path(self.path(name)).parent.rmdir()  # each file has a folder of its own


def remove_abandoned_uploads() -> None:
    """A web process that is killed leaves what it was receiving or diagnosing."""
    for path in settings.FILE_UPLOAD_TEMP_DIR.iterdir():
        with suppress(OSError):
            if path.stat().st_mtime < time.time() - ABANDONED_SECONDS:
                (shutil.rmtree if path.is_dir() else os.unlink)(path)
