"""Scores by sequence, by class and combined."""

from collections.abc import Container
from copy import deepcopy
from typing import Any

import numpy as np

from evaluator import metrics
from evaluator.metrics import Scores, Tally


class Report:
    """Rates are fractions and counts are integers, under TrackEval's names.

    `classes` has `combined` and `sequences` again for each class.
    """

    def __init__(
        self, protocol: str, tallies: dict[str, dict[str, Tally]], warnings: list[str]
    ) -> None:
        """`tallies` are by sequence, then by class."""
        self.protocol = protocol
        self.warnings = warnings
        self._tallies = tallies
        self.classes: dict[str, dict[str, Any]] = {
            name: {
                "combined": metrics.combined_scores([one[name] for one in tallies.values()]),
                "sequences": {
                    sequence: metrics.sequence_scores(one[name])
                    for sequence, one in tallies.items()
                },
            }
            for name in next(iter(tallies.values()))
        }
        classes = self.classes.values()
        self.combined = _over_classes([one["combined"] for one in classes])
        self.sequences = {
            sequence: _over_classes([one["sequences"][sequence] for one in classes])
            for sequence in tallies
        }

    def to_tallies(self) -> list[dict[str, Any]]:
        """JSON from which `from_tallies` rebuilds the scores of any choice of sequences."""
        return [
            {"sequence": sequence, "class": name}
            | {family: sums.tolist() for family, sums in tally.items()}
            for sequence, by_class in self._tallies.items()
            for name, tally in by_class.items()
        ]

    @classmethod
    def from_tallies(
        cls, protocol: str, records: list[dict[str, Any]], sequences: Container[str] | None = None
    ) -> "Report":
        """The report on some of the sequences, as if no others had been scored."""
        tallies: dict[str, dict[str, Tally]] = {}
        for record in records:
            if sequences is None or record["sequence"] in sequences:
                tally = {family: np.array(record[family]) for family in metrics.FAMILIES}
                tallies.setdefault(record["sequence"], {})[record["class"]] = tally
        return cls(protocol, tallies, [])

    def to_dict(self) -> dict[str, Any]:
        keys = ("protocol", "combined", "sequences", "classes", "warnings")
        return {key: deepcopy(getattr(self, key)) for key in keys}


def _over_classes(rows: list[Scores]) -> Scores:
    """Sums all classes' counts, and averages the rates of the classes that have true masks."""
    if len(rows) == 1:
        return dict(rows[0])
    present = [row for row in rows if row["CLR_TP"] + row["CLR_FN"]] or rows
    return {
        name: sum(row[name] for row in rows)
        if isinstance(value, int)
        else sum(row[name] for row in present) / len(present)
        for name, value in rows[0].items()
    }
