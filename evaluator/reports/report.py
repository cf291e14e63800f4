"""Scores by sequence, by class and over all of them."""

from collections.abc import Callable, Container, Iterable, Mapping
from copy import deepcopy
from functools import cached_property
from typing import Any

import numpy as np

from evaluator import metrics
from evaluator.formats.files import counting_order
from evaluator.metrics import Scores, Tally, hota
from evaluator.protocols import PROTOCOLS
from evaluator.support.arrays import Array


class Report:
    """Rates are fractions and counts are integers, under TrackEval's names.

    It holds only what has a true or a predicted mask, and computes each row on first use.
    """

    def __init__(
        self, protocol: str, tallies: Mapping[str, Mapping[str, Tally]], warnings: list[str],
        class_order: Iterable[str] = (),
    ) -> None:  # fmt: skip
        """`tallies` are by sequence, then by class."""
        self.protocol = protocol
        self.warnings = warnings
        self.by_sequence: dict[str, dict[str, Tally]] = {sequence: {} for sequence in tallies}
        by_class: dict[str, dict[str, Tally]] = {}
        for sequence, own in tallies.items():
            for name, tally in own.items():
                if not metrics.is_empty(tally):
                    self.by_sequence[sequence][name] = tally
                    by_class.setdefault(name, {})[sequence] = tally
        self.by_class = {name: by_class[name] for name in class_order if name in by_class}
        self.by_class |= by_class

    @cached_property
    def combined(self) -> Scores:
        """The mean rates of the classes that have true masks, and the counts of all classes."""
        return _over_classes(self._class_totals, metrics.scores)

    @cached_property
    def pooled(self) -> Scores:
        """Every class's masks in one sum, so that a false mask costs in any class."""
        return metrics.scores(metrics.total(self._class_totals))

    @cached_property
    def sequences(self) -> dict[str, Scores]:
        """Each as `combined` is, over its own classes."""
        return {
            sequence: _over_classes(list(own.values()), metrics.sequence_scores)
            for sequence, own in self.by_sequence.items()
        }

    @cached_property
    def class_scores(self) -> dict[str, Scores]:
        return dict(zip(self.by_class, map(metrics.scores, self._class_totals), strict=True))

    @cached_property
    def classes(self) -> dict[str, dict[str, Any]]:
        """`combined` and `sequences` again, for each class."""
        return {
            name: {
                "combined": self.class_scores[name],
                "sequences": {key: metrics.sequence_scores(one) for key, one in own.items()},
            }
            for name, own in self.by_class.items()
        }

    @cached_property
    def _class_totals(self) -> list[Tally]:
        return [metrics.total(own.values()) for own in self.by_class.values()]

    def only(self, sequences: Container[str]) -> "Report":
        """As if no other sequences had been scored."""
        kept = {name: one for name, one in self.by_sequence.items() if name in sequences}
        return Report(self.protocol, kept, [], self.by_class)

    def conditions(self, tags: Mapping[str, list[str]]) -> dict[str, list[str]]:
        """The sequences of each tag, whatever its letter case. `tags` are by sequence."""
        spellings: dict[str, str] = {}
        groups: dict[str, dict[str, None]] = {}
        for sequence in self.by_sequence:
            for tag in tags.get(sequence, []):
                groups.setdefault(spellings.setdefault(tag.casefold(), tag), {})[sequence] = None
        return {tag: list(groups[tag]) for tag in sorted(groups, key=counting_order)}

    def by_condition(self, tags: Mapping[str, list[str]]) -> dict[str, Scores]:
        return {tag: self.only(names).combined for tag, names in self.conditions(tags).items()}

    def curves(self) -> dict[str, Array]:
        """HOTA, DetA and AssA at each IoU threshold. Their means are the combined scores."""
        totals = np.array([one["hota"] for one in _averaged(self._class_totals)])
        return dict(zip(hota.RATES[:3], hota.curves(totals).mean(axis=2), strict=False))

    def to_tallies(self) -> list[dict[str, Any]]:
        """JSON from which `from_tallies` rebuilds the scores of any choice of sequences."""
        return [{"sequence": sequence} for sequence in self.by_sequence] + [
            {"sequence": sequence, "class": name}
            | {family: sums.tolist() for family, sums in tally.items()}
            for name, own in self.by_class.items()
            for sequence, tally in own.items()
        ]

    @classmethod
    def from_tallies(
        cls, protocol: str, records: list[dict[str, Any]], sequences: Iterable[str] | None = None
    ) -> "Report":
        """The report on some of the sequences, as if no others had been scored."""
        wanted = None if sequences is None else set(sequences)
        tallies: dict[str, dict[str, Tally]] = {}
        for record in records:
            if wanted is None or record["sequence"] in wanted:
                own = tallies.setdefault(record["sequence"], {})
                if "class" in record:
                    own[record["class"]] = {
                        name: np.array(record[name]) for name in metrics.FAMILIES
                    }
        return cls(protocol, tallies, [], (one["class"] for one in records if "class" in one))

    def to_dict(self) -> dict[str, Any]:
        keys = ("combined", "pooled", "sequences", "classes", "warnings")
        rules = {"protocol": self.protocol, "revision": PROTOCOLS[self.protocol].revision}
        return rules | {key: deepcopy(getattr(self, key)) for key in keys}


def _averaged(classes: list[Tally]) -> list[Tally]:
    """The classes that have true masks. If none has, they count as one."""
    return [one for one in classes if metrics.true_masks(one)] or [metrics.total(classes)]


def _over_classes(classes: list[Tally], scores: Callable[[Tally], Scores]) -> Scores:
    summed = scores(metrics.total(classes))
    if len(classes) < 2:
        return summed
    rows = list(map(scores, _averaged(classes)))
    return {
        name: value if isinstance(value, int) else sum(row[name] for row in rows) / len(rows)
        for name, value in summed.items()
    }
