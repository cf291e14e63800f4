"""What a file is, for telling a user who gave the wrong one."""

import re

ZIP, GZIP = rb"PK(\x03\x04|\x05\x06)", rb"\x1f\x8b"
REPACK = "Unpack it, and give the files plain, gzipped or as a zip."
# By how the content begins: what it is, and what to do about it.
KINDS = {
    rb".{257}ustar(\0|  \0)": ("a tar archive", REPACK),
    rb"7z\xbc\xaf": ("a 7z archive", REPACK),
    rb"Rar!\x1a": ("a RAR archive", REPACK),
    rb"\xfd7zXZ": ("an xz archive", REPACK),
    rb"BZh[1-9]1AY": ("a bzip2 archive", REPACK),
    rb"\x28\xb5\x2f\xfd": ("a Zstandard archive", REPACK),
    ZIP + b"|" + GZIP: ("an archive inside an archive", "Pack the files only once."),
    rb"\x89PNG": ("a PNG image", ""),
    rb"\xff\xd8\xff": ("a JPEG image", ""),
    rb"GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP": ("an image", ""),
    rb"\0...ftyp|RIFF....AVI |\x1a\x45\xdf\xa3": ("a video", ""),
    rb"%PDF-": ("a PDF document", ""),
    rb"\xd0\xcf\x11\xe0": ("an Office document", ""),
    rb"\x89HDF": ("an HDF5 file", ""),
    rb"\x93NUMPY": ("a NumPy array", ""),
    rb"PAR1": ("a Parquet table", ""),
    rb"\x80[\x02-\x05]": ("a Python pickle", ""),
    rb"(?i:\s*<(!doctype )?html)": ("a web page", "A download may have saved a sign-in page."),
    rb"version https://git-lfs": ("a Git LFS pointer", "Fetch the file with `git lfs pull`."),
}


def kind_of(data: bytes) -> tuple[str, str] | None:
    """What the content is and what to do about it, or None for text and unknown kinds."""
    start = data[:512]
    return next((kind for sign, kind in KINDS.items() if re.match(sign, start, re.DOTALL)), None)
