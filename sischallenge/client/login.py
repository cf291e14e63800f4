"""Which site to talk to, and with which token."""

import json
import os
from pathlib import Path


def login_file() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "sis", "login.json")


def normal_url(url: str) -> str:
    url = url.strip().rstrip("/").removesuffix("/api/v1")
    return url if not url or "://" in url else f"https://{url}"


def save(url: str, token: str) -> None:
    path = login_file()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(0o600)
    path.write_text(json.dumps({"url": url, "token": token}))


def load() -> tuple[str, str]:
    """The environment comes first. A saved token goes only to the site that it was saved for."""
    try:
        saved = json.loads(login_file().read_text())
    except FileNotFoundError, ValueError:
        saved = {}
    url = normal_url(os.environ.get("SIS_URL") or saved.get("url", ""))
    token = os.environ.get("SIS_TOKEN") or (saved["token"] if saved.get("url") == url else "")
    return url, token.strip()
