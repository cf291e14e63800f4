from typing import Any


def share(part: Any, whole: Any) -> Any:
    """Of numbers or of arrays. As in TrackEval, a whole of 0 counts as 1."""
    return part / (whole + (whole == 0))
