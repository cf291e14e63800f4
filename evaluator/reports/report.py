"""Scores by sequence, by class and over all of them."""

from collections.abc import Callable, Container, Iterable, Mapping
from functools import cached_property
from itertools import chain
from typing import Any

import msgspec
import numpy as np

from evaluator.formats.files import counting_order
from evaluator.metrics import FAMILIES, MASKS, Scores, Tally, hota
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
        self.columns = PROTOCOLS[protocol].columns
        self.warnings = warnings
        self.by_sequence: dict[str, dict[str, Tally]] = {sequence: {} for sequence in tallies}
        by_class: dict[str, dict[str, Tally]] = {}
        # Of equal scores, that of the lower id comes first.
        order = sorted(tallies, key=counting_order) if PROTOCOLS[protocol].whole_tracks else tallies
        for sequence in order:
            for name, tally in tallies[sequence].items():
                if any(tally[MASKS].tolist()):
                    self.by_sequence[sequence][name] = tally
                    by_class.setdefault(name, {})[sequence] = tally
        self.by_class = {name: by_class[name] for name in class_order if name in by_class}
        self.by_class |= by_class
        # A stored result has the families that its protocol had at the time.
        known = next((one for own in by_class.values() for one in own.values()), FAMILIES)
        self._families = [name for name in PROTOCOLS[protocol].families if name in known]

    @cached_property
    def combined(self) -> Scores:
        """The mean rates of the classes that have true masks, and the counts of all classes."""
        classes = [list(own.values()) for own in self.by_class.values()]
        return self._over_classes(classes, list(self.class_scores.values()), self._scores)

    @cached_property
    def pooled(self) -> Scores:
        """Every class's masks in one sum, so that a false mask costs in any class."""
        return self._scores([one for own in self.by_class.values() for one in own.values()])

    @cached_property
    def sequences(self) -> dict[str, Scores]:
        """Each sequence's row, which combines its classes as `combined` does."""
        return {
            sequence: self._over_classes(
                [[one] for one in own.values()],
                [self.classes[name]["sequences"][sequence] for name in own],
                lambda tallies: _as_sequence(self._scores(tallies), tallies),
            )
            for sequence, own in self.by_sequence.items()
        }

    @cached_property
    def classes_with_truth(self) -> list[str]:
        return [name for name, own in self.by_class.items() if _has_truth(list(own.values()))]

    @cached_property
    def class_scores(self) -> dict[str, Scores]:
        return {name: self._scores(list(own.values())) for name, own in self.by_class.items()}

    @cached_property
    def classes(self) -> dict[str, dict[str, Any]]:
        """`combined` and `sequences` again, for each class."""
        return {
            name: {
                "combined": self.class_scores[name],
                "sequences": dict(zip(own, self._each(list(own.values())), strict=True)),
            }
            for name, own in self.by_class.items()
        }

    @cached_property
    def objects(self) -> dict[str, dict[str, Scores]]:
        """A row for each object, by sequence and id, where the protocol scores by object."""
        return {
            sequence: {
                name: row
                for tally in own.values()
                for family in self._families
                for name, row in FAMILIES[family].by_object(tally[family]).items()
            }
            for sequence, own in self.by_sequence.items()
            if PROTOCOLS[self.protocol].by_object
        }

    def weighted(self, weights: Array) -> dict[str, Array]:
        """The main rates of `combined` for each row of `weights`, which counts each sequence."""
        places = {sequence: number for number, sequence in enumerate(self.by_sequence)}
        names = [name for name in self.columns.main if name in self.combined]

        def rates(own: list[tuple[str, Tally]]) -> tuple[Array, Array]:
            counted = weights[:, [places[sequence] for sequence, _ in own]]
            found: dict[str, Array] = {}
            for name in self._families:
                found |= FAMILIES[name].weighted([one[name] for _, one in own], counted)
            true_masks = counted @ np.array([one[MASKS][0] for _, one in own])
            return np.array([found[name] for name in names]), true_masks > 0

        classes = [list(own.items()) for own in self.by_class.values()]
        means = _mean_of_present(map(rates, classes), lambda: rates([*chain(*classes)])[0])
        return dict(zip(names, means, strict=True))

    def _scores(self, tallies: list[Tally]) -> Scores:
        scores: Scores = {}
        for name in self._families:
            scores |= FAMILIES[name].scores([one[name] for one in tallies])
        return scores

    def _each(self, tallies: list[Tally]) -> list[Scores]:
        rows: list[Scores] = [{} for _ in tallies]
        for name in self._families:
            found = FAMILIES[name].each([one[name] for one in tallies])
            rows = [row | more for row, more in zip(rows, found, strict=True)]
        return [_as_sequence(row, [one]) for row, one in zip(rows, tallies, strict=True)]

    def _over_classes(
        self, classes: list[list[Tally]], rows: list[Scores], score: Callable[[list[Tally]], Scores]
    ) -> Scores:
        if len(rows) < 2:
            return dict(rows[0]) if rows else score([])
        values = np.array([list(row.values()) for row in rows])
        means = _mean_of_present(
            zip(values, map(_has_truth, classes), strict=True),
            lambda: np.array(list(score([*chain(*classes)]).values())),
        )
        totals = zip(rows[0].items(), means.tolist(), values.sum(axis=0).tolist(), strict=True)
        return {
            name: int(total) if isinstance(one, int) else mean
            for (name, one), mean, total in totals
        }

    def only(self, sequences: Container[str]) -> Report:
        """The report on these sequences, as if no others had been scored."""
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

        def of(tallies: list[Tally]) -> Array:
            return hota.curves(sum((one["hota"] for one in tallies), np.zeros(hota.FAMILY.shape)))

        return dict(zip(hota.METRICS, self.mean_over_classes(of)[:3], strict=False))

    def mean_over_classes(self, of: Callable[[list[Tally]], Array]) -> Array:
        """Combines what `of` makes of each class's tallies, as `combined` does."""
        classes = [list(own.values()) for own in self.by_class.values()]
        found = ((of(own), _has_truth(own)) for own in classes)
        return _mean_of_present(found, lambda: of([*chain(*classes)]))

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
    ) -> Report:
        """The report on some of the sequences, as if no others had been scored."""
        wanted = None if sequences is None else set(sequences)
        tallies: dict[str, dict[str, Tally]] = {}
        for record in records:
            if wanted is None or record["sequence"] in wanted:
                own = tallies.setdefault(record["sequence"], {})
                if "class" in record:
                    own[record["class"]] = _stored_tally(record)
        return cls(protocol, tallies, [], (one["class"] for one in records if "class" in one))

    def to_dict(self) -> dict[str, Any]:
        keys = ["combined", "pooled", "sequences", "classes", "warnings"]
        keys += ["objects"] * PROTOCOLS[self.protocol].by_object
        rules = {"protocol": self.protocol, "revision": PROTOCOLS[self.protocol].revision}
        return rules | {key: msgspec.to_builtins(getattr(self, key)) for key in keys}


def _stored_tally(record: dict[str, Any]) -> Tally:
    if MASKS not in record:  # as version 0.3.0 stored it
        found, missed, false = record["identity"]
        record = record | {MASKS: [found + missed, found + false]}
    return {name: np.array(record[name]) for name in (MASKS, *FAMILIES) if name in record}


def _as_sequence(scores: Scores, tallies: list[Tally]) -> Scores:
    """As in TrackEval, a sequence with nothing to find has no negative rate. A sum may."""
    if _has_truth(tallies):
        return scores
    return scores | {name: 0.0 for name, value in scores.items() if value < 0}


def _has_truth(tallies: list[Tally]) -> bool:
    return any(one[MASKS][0] for one in tallies)


def _mean_of_present(classes: Iterable[tuple[Array, Any]], pooled: Callable[[], Array]) -> Array:
    """The rule for absent classes: only those with true masks count, and with none, all as one.

    Each class comes as its values, and whether it has true masks: once, or for each last index.
    """
    total: Any = 0
    count: Any = 0
    for values, is_present in classes:
        total, count = total + values * is_present, count + is_present
    mean: Array = total / np.maximum(count, 1)
    return mean if np.all(count) else np.where(count > 0, mean, pooled())
