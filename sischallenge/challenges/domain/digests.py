"""Recognizing a file that was seen before."""

import hashlib
from typing import Any

from django.core.files import File


def sha256(file: "File[Any]") -> str:
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    return digest.hexdigest()
