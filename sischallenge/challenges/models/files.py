"""Where uploaded files are stored."""

import re
from uuid import uuid4

from django.db.models import Model


def stored_path(instance: Model, name: str) -> str:
    """A folder to each file, so that it keeps its name: a lone MOTS file is known by it."""
    safe_name = re.sub(r"[^A-Za-z0-9 ._-]|\.(?=\.)", "_", name)[-100:].strip(". ") or "file"
    return f"{instance._meta.model_name}/{uuid4().hex}/{safe_name}"
