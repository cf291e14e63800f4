"""What to say when an optional package is missing, and how to print a command."""

import re
import shlex
import sys
from pathlib import Path

MODULES = {
    "baselines": ("av", "cv2", "h5py", "hdf5plugin"),
    "cameras": ("faery",),
    "models": ("peft", "safetensors", "timm", "torch", "torchvision", "transformers"),
    "report": ("jinja2", "matplotlib"),
    "yolo": ("ultralytics",),
}
EXTRAS = {module: extra for extra, modules in MODULES.items() for module in modules}


def advice_for(*errors: ModuleNotFoundError, subject: str = "This") -> str | None:
    """The extras that supply the missing modules and the command to install them, if any does."""
    extras = sorted({EXTRAS.get((error.name or "").partition(".")[0], "") for error in errors})
    if not all(extras):
        return None
    packages = dict.fromkeys(one for extra in extras for one in requirements(extra))
    command = python_command("-m", "pip", "install", *packages)
    licence = " Note that ultralytics is licensed under the AGPL." * ("yolo" in extras)
    return f"{subject} needs the extra {' and '.join(extras)}.{licence} Run:\n  {command}"


def python_command(*arguments: str) -> str:
    """A command to print, which runs this Python."""
    # PowerShell takes a line that starts with a quote for text, so folders are quoted one by one.
    python = "/".join(map(quoted, Path(sys.executable).as_posix().split("/")))
    return " ".join([python, *map(quoted, arguments)])


def quoted(word: str) -> str:
    """A word of a printed command. Only double quotes suit all of cmd.exe, PowerShell and sh."""
    if re.search(r'["$`]', word):  # these keep their meaning within double quotes
        return shlex.quote(word)
    return word if re.fullmatch(r"[\w/:.=+-]*", word) else f'"{word}"'


def requirements(extra: str = "") -> list[str]:
    """Of the installed version: those of one extra or, by default, those that it always has."""
    from importlib.metadata import requires  # slow to import

    lines = (line.partition("; extra == ") for line in requires("sis-challenge") or [])
    return [package for package, _, name in lines if name.strip("'\"") == extra]
