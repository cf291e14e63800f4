"""What is wrong with the columns of an HDF5 file."""

from collections.abc import Sequence
from typing import Any

from evaluator.errors import listed


def column_problems(file: Any, names: Sequence[str]) -> list[str]:
    """What keeps these datasets from being flat arrays of numbers of one length."""
    import h5py  # slow to import, and few files need it

    columns = {name: file.get(name) for name in names}
    return (
        [
            f"the dataset `{name}` is missing. The file has {listed(file) or 'nothing'}."
            for name, one in columns.items()
            if not isinstance(one, h5py.Dataset)
        ]
        or [
            f"`{name}` must be a flat array of numbers, not {one.shape} {one.dtype}."
            for name, one in columns.items()
            if one.ndim != 1 or one.dtype.kind not in "biuf"
        ]
        or [
            f"`{name}` has {len(one):,} entries, but `{names[0]}` has {len(file[names[0]]):,}."
            for name, one in columns.items()
            if len(one) != len(file[names[0]])
        ]
    )
