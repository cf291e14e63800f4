"""The shape of challenge.yaml. Its values stay text here: the forms judge them."""

import difflib
from pathlib import Path
from typing import Any

import yaml

from evaluator.errors import shown
from sischallenge.challenges.setup.bundle_files import MANIFEST, InvalidBundle, inside

PUBLISHED = dict.fromkeys(["name", "division", "hota", "mota", "idf1", "citation", "url"], str)
PHASE: dict[str, Any] = {
    "slug": str,
    "title": str,
    "ground_truth": str,
    "opens": str,
    "closes": str,
    "daily_limit": str,
    "total_limit": str,
    "sequences": [str],
    "private_sequences": [str],
    "reveal": str,
    "public_labels": bool,
    "feedback": str,
    "tags": {},
    "frames": str,
    "published": [PUBLISHED],
}
CHALLENGE: dict[str, Any] = {
    "slug": str,
    "title": str,
    "summary": str,
    "description": str,
    "protocol": str,
    "draft": bool,
    "terms": str,
    "approval": bool,
    "max_team_size": str,
    "divisions": [{"slug": str, "title": str}],
    "pages": [{"slug": str, "title": str, "body": str, "file": str}],
    "downloads": [{"title": str, "file": str, "url": str}],
    "phases": [PHASE],
}
NOTHING = ("", "~", "null", "Null", "NULL")
BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class TextLoader(yaml.BaseLoader):
    """Reads every value as text, since YAML 1.1 takes the id 0010 for the number 8."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = []
        for key, _ in node.value:
            if key.value in seen:
                raise yaml.MarkedYAMLError(
                    None, None, f"`{key.value}` occurs twice", key.start_mark
                )
            seen.append(key.value)
        return super().construct_mapping(node, deep)


def read_manifest(root: Path) -> dict[str, Any]:
    try:
        document = yaml.load(inside(root, MANIFEST).read_bytes(), TextLoader)
    except (yaml.YAMLError, RecursionError) as error:
        cause = str(error).replace('"<byte string>"', MANIFEST)
        raise InvalidBundle(f"{MANIFEST} is not valid YAML in UTF-8: {cause}") from None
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
