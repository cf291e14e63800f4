"""The errors of two submissions, object by object."""

from collections import defaultdict
from dataclasses import dataclass, field

from evaluator.diagnosis.errors import Error, Name


@dataclass
class Difference:
    """One object's errors. Each list has the first submission's figure and the second's."""

    sequence: str
    truth_id: Name | None  # None stands for the sequence's false masks
    switches: list[int] = field(default_factory=lambda: [0, 0])
    frames: list[int] = field(default_factory=lambda: [0, 0])  # missed, or false
    missed_by_both: int = 0

    @property
    def size(self) -> int:
        return sum(self.frames) - 2 * self.missed_by_both + abs(self.switches[0] - self.switches[1])


def differences(first: list[Error], second: list[Error]) -> list[Difference]:
    """Where they differ most comes first."""
    rows: dict[tuple[str, Name | None], Difference] = {}
    missed: dict[tuple[str, Name | None], list[set[int]]] = defaultdict(lambda: [set(), set()])
    for side, errors in enumerate([first, second]):
        for error in errors:
            key = error.sequence, error.truth_id
            row = rows.setdefault(key, Difference(*key))
            (row.switches if error.kind == "switch" else row.frames)[side] += error.frames
            if error.kind == "miss":
                missed[key][side].update(range(error.first_frame, error.last_frame + 1))
    for key, (ones, others) in missed.items():
        rows[key].missed_by_both = len(ones & others)
    return sorted(rows.values(), key=lambda row: -row.size)
