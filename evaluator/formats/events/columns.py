"""What is wrong with the columns of an HDF5 file."""

from collections.abc import Sequence
from typing import Any

from evaluator.errors import listed


def missing_datasets(file: Any, names: Sequence[str]) -> list[str]:
    """One problem that names them all, or none."""
    import h5py  # slow to import, and few files need it

    missing = [f"`{name}`" for name in names if not isinstance(file.get(name), h5py.Dataset)]
    what = f"{len(missing)} datasets are missing: {listed(missing)}"
    if len(missing) == 1:
        what = f"the dataset {missing[0]} is missing"
    return [f"{what}. The file has {listed(file) or 'nothing'}."] if missing else []


def column_problems(file: Any, names: Sequence[str], beside: str = "") -> list[str]:
    """Why these are not flat arrays of numbers, as long as `beside` or else as the first."""
    model = beside or names[0]
    return (
        missing_datasets(file, names)
        or [
            f"`{name}` must be a flat array of numbers, not {file[name].shape} {file[name].dtype}."
            for name in names
            if file[name].ndim != 1 or file[name].dtype.kind not in "biuf"
        ]
        or [
            f"`{name}` has {len(file[name]):,} entries, but `{model}` has {len(file[model]):,}."
            for name in names
            if len(file[name]) != len(file[model])
        ]
    )
