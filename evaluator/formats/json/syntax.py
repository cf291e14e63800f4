"""Decode a JSON file, and say where and why when that fails."""

import re
from collections.abc import Callable
from typing import Any

import msgspec

from evaluator.errors import InvalidInput, shown
from evaluator.formats.files import File

JSON_LINES = re.compile(rb"\{[^\n]*\}\r?\n\{")


def decode(
    file: File, data: bytes, schema: Any, expected: str, hook: Callable[[type, Any], Any]
) -> Any:
    """Decodes JSON to `schema`, which the sentence `expected` describes to a user."""
    try:
        return msgspec.json.decode(data, type=schema, strict=False, dec_hook=hook)
    except msgspec.ValidationError as error:
        file.refuse_other_kinds(data, expected)
        if JSON_LINES.match(data):
            raise InvalidInput(f"{file} is JSON Lines, with an object a line. {expected}") from None
        raise InvalidInput(f"{file}: {shown(error, 200)}. {expected}") from None
    except msgspec.DecodeError as error:
        file.refuse_other_kinds(data, expected)
        raise InvalidInput(_syntax_problem(file, data, str(error))) from None
    except RecursionError:
        raise InvalidInput(
            f"{file}: lists and objects are nested too deeply, past the limit. {expected}"
        ) from None


def _syntax_problem(file: File, data: bytes, message: str) -> str:
    if not data or data.isspace():
        return f"{file} is empty. Write it again."
    found = re.fullmatch(r"JSON is malformed: (.*) \(byte (\d+)\)", message)
    if not found:
        return (
            f"{file.place(data, len(data))}: the JSON is truncated: it ends in mid-value. "
            "Write or copy the file again, and close it before you send it."
        )
    cause, offset = found[1], int(found[2])
    place = file.place(data, offset)
    near = data[max(0, offset - 1) : offset + 24]
    if number := re.match(rb"(?s).?(NaN|Infinity)", near):
        return f"{place}: {number[1].decode()} is not a JSON number. Write a finite one, or null."
    if b"\0" in near:
        return f"{place}: the file is not UTF-8 text. Save it as UTF-8."
    excerpt = shown(data[offset : offset + 24].decode(errors="replace"))
    return f"{place}: not valid JSON ({cause}) at `{excerpt}`. Write the file with json.dump."
