"""What a file really is, for the message that refuses it."""

import re
from pathlib import Path

from evaluator.formats import file_kinds

# Beside those that the evaluator knows. It unpacks archives, and so words them differently.
SIGNATURES = {
    rb"\Z": "empty",
    file_kinds.ZIP: "a zip archive, such as .zip, .xlsx or .npz",
    file_kinds.GZIP: "a gzip archive, such as .gz or .tar.gz",
    rb"#!AER-DAT4": "an AEDAT4 file",
    rb"#!AER-DAT": "an AEDAT file older than version 4",
    rb"#ROSBAG": "a ROS bag",
    rb"(% [^\n]*\n)+[\x00\x0c\x0e]\x08": "a Prophesee DAT file",
    rb"(% [^\n]*\n)*% (evt|format EVT|plugin_name)": "a Prophesee RAW file",
}


def kind_of(path: Path) -> str | None:
    """What a file is, in words that complete the sentence "The file is"."""
    with path.open("rb") as file:
        start = file.read(4096)
    for mark, kind in SIGNATURES.items():
        if re.match(mark, start):
            return kind
    known = file_kinds.kind_of(start)
    return known[0] if known else None


def it_is(path: Path) -> str:
    """A sentence to append, if the kind is known."""
    return f" It is {kind}." if (kind := kind_of(path)) else ""
