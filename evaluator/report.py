"""Scores by sequence, by class and combined."""

from collections.abc import Container, Mapping
from copy import deepcopy
from typing import Any

import numpy as np

from evaluator import metrics
from evaluator.files import counting_order
from evaluator.jit import Array
from evaluator.metrics import Scores, Tally, hota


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

    def only(self, sequences: Container[str]) -> "Report":
        """As if no other sequences had been scored."""
        kept = {name: one for name, one in self._tallies.items() if name in sequences}
        return Report(self.protocol, kept, [])

    def conditions(self, tags: Mapping[str, list[str]]) -> dict[str, list[str]]:
        """The sequences of each tag, whatever its letter case. `tags` are by sequence."""
        spellings: dict[str, str] = {}
        groups: dict[str, dict[str, None]] = {}
        for sequence in self.sequences:
            for tag in tags.get(sequence, []):
                groups.setdefault(spellings.setdefault(tag.casefold(), tag), {})[sequence] = None
        return {tag: list(groups[tag]) for tag in sorted(groups, key=counting_order)}

    def by_condition(self, tags: Mapping[str, list[str]]) -> dict[str, Scores]:
        return {tag: self.only(names).combined for tag, names in self.conditions(tags).items()}

    def tallies(self, class_name: str) -> list[Tally]:
        return [one[class_name] for one in self._tallies.values()]

    def curves(self) -> dict[str, Array]:
        """HOTA, DetA and AssA at each IoU threshold. Their means are the combined scores."""
        present = [name for name, one in self.classes.items() if _has_truth(one["combined"])]
        totals = [
            sum(one["hota"] for one in self.tallies(name)) for name in present or self.classes
        ]
        return dict(zip(hota.RATES[:3], hota.curves(np.array(totals)).mean(axis=2), strict=False))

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
    present = [row for row in rows if _has_truth(row)] or rows
    return {
        name: sum(row[name] for row in rows)
        if isinstance(value, int)
        else sum(row[name] for row in present) / len(present)
        for name, value in rows[0].items()
    }


def _has_truth(row: Scores) -> bool:
    return bool(row["CLR_TP"] + row["CLR_FN"])
