"""The shape of challenge.yaml. Its values stay text here: the forms judge them."""

import difflib
from pathlib import Path
from typing import Any

from evaluator.errors import InvalidInput, shown
from evaluator.support.text_yaml import load_as_text
from sischallenge.challenges.setup.bundle_files import MANIFEST, InvalidBundle, inside

SHORT_SCORES = ("hota", "mota", "idf1")  # which a published result may give outside `scores`
PUBLISHED: dict[str, Any] = {
    "name": str,
    "division": str,
    "scores": {},
    "citation": str,
    "url": str,
}
PHASE: dict[str, Any] = {
    "slug": str,
    "title": str,
    "ground_truth": str,
    "opens": str,
    "closes": str,
    "reports_due": str,
    "daily_limit": str,
    "total_limit": str,
    "sequences": [str],
    "private_sequences": [str],
    "reveal": str,
    "public_labels": bool,
    "feedback": str,
    "rank_by": str,
    "tags": {},
    "frames": str,
    "published": [PUBLISHED | dict.fromkeys(SHORT_SCORES, str)],
}
QUESTION: dict[str, Any] = {
    "slug": str,
    "title": str,
    "about": str,
    "kind": str,
    "choices": [str],
    "required": bool,
    "public": bool,
    "column": bool,
}
CHALLENGE: dict[str, Any] = {
    "slug": str,
    "title": str,
    "summary": str,
    "description": str,
    "contact": str,
    "protocol": str,
    "draft": bool,
    "terms": str,
    "approval": bool,
    "max_team_size": str,
    "divisions": [{"slug": str, "title": str}],
    "pages": [{"slug": str, "title": str, "body": str, "file": str}],
    "downloads": [{"title": str, "file": str, "url": str}],
    "questions": [QUESTION],
    "phases": [PHASE],
}
NOTHING = ("", "~", "null", "Null", "NULL")
BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def read_manifest(root: Path) -> dict[str, Any]:
    try:
        document = load_as_text(inside(root, MANIFEST).read_bytes(), MANIFEST)
    except InvalidInput as error:
        raise InvalidBundle(*error.problems) from None
    return dict(_conform(document, CHALLENGE, MANIFEST))


def _conform(value: Any, shape: Any, place: str) -> Any:
    if isinstance(shape, dict):
        if not isinstance(value, dict):
            raise InvalidBundle(f"{place}: expected lines of `key: value`.")
        if not shape:  # any keys will do
            return value
        for key in value.keys() - shape.keys():
            nearest = difflib.get_close_matches(key.lower(), shape, 1, cutoff=0)[0]
            raise InvalidBundle(f"{place}: unknown key `{shown(key)}`. Did you mean `{nearest}`?")
        return {
            key: _conform(item, shape[key], f"{place}, {key}")
            for key, item in value.items()
            if item not in NOTHING
        }
    if isinstance(shape, list):
        if not isinstance(value, list):
            raise InvalidBundle(f"{place}: expected a list, such as [a, b].")
        return [_conform(item, shape[0], f"{place} {n}") for n, item in enumerate(value, 1)]
    if not isinstance(value, str):
        raise InvalidBundle(f"{place}: expected a single value.")
    if shape is bool and value.lower() not in BOOLEANS:
        raise InvalidBundle(f"{place}: expected true or false, not {shown(value)}.")
    if shape is bool:
        return BOOLEANS[value.lower()]
    # JSON, which is YAML too, spells an emoji as two halves that PyYAML leaves apart.
    return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
