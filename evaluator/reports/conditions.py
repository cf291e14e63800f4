"""Conditions: words that sequences are tagged with, such as `low light`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evaluator.errors import InvalidInput, shown
from evaluator.manifest import Manifest, id_key
from evaluator.support.text_yaml import load_as_text

Tags = Mapping[str, list[str]]  # by sequence

TAGS_FORM = "Give each sequence a line, as in `03: [low light, 5 animals]`."


def parse_tags(text: str | bytes) -> Any:
    return load_as_text(text, "The list of tags") or {}


def read_tags(path: Path, manifest: Manifest) -> Tags:
    """Reads a file of tags, or those of the phases of a challenge.yaml."""
    document = parse_tags(path.read_bytes())
    if isinstance(document, dict) and isinstance(document.get("phases"), list):
        phases = (phase for phase in document["phases"] if isinstance(phase, dict))
        tagged = (row for phase in phases for row in _by_sequence(phase.get("tags") or {}))
        known, document = manifest.by_key(), {}
        for name, tags in tagged:
            if id_key(name) in known and document.setdefault(id_key(name), tags) != tags:
                raise InvalidInput(
                    f"{path}: phases tag sequence {shown(name)} differently. {TAGS_FORM}"
                )
    return checked_tags(document, manifest)


def checked_tags(document: Any, manifest: Manifest) -> Tags:
    """Valid tags, under the manifest's spelling of each sequence."""
    tags: dict[str, list[str]] = {}
    for name, words in _by_sequence(document):
        tags.setdefault(manifest.only([name]).sequences[0].id, []).extend(words)
    return tags


def _by_sequence(document: Any) -> list[tuple[str, list[str]]]:
    if not isinstance(document, dict):
        raise InvalidInput(f"The tags are not listed by sequence. {TAGS_FORM}")
    rows = []
    for name, value in document.items():
        words = value.split(",") if isinstance(value, str) else value
        if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
            raise InvalidInput(f"The tags of sequence {shown(name)} are not a list. {TAGS_FORM}")
        rows.append((name, [" ".join(word.split())[:60] for word in words if word.strip()]))
    return rows
