"""Why a submission scored what it did. All of it reveals the ground truth."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import msgspec
import numpy as np

from evaluator import metrics
from evaluator.diagnosis import corrections
from evaluator.diagnosis.costs import errors_in
from evaluator.diagnosis.errors import Error
from evaluator.diagnosis.matches import Matches
from evaluator.diagnosis.objects import Curves, ObjectMatches
from evaluator.diagnosis.threshold import best_threshold
from evaluator.diagnosis.viewer import AnyMatches
from evaluator.diagnosis.whole_tracks import Costs, TrackMatches
from evaluator.errors import InvalidInput
from evaluator.formats.files import Source
from evaluator.geometry.tracks import Tracks
from evaluator.manifest import Manifest, Sequence
from evaluator.protocols import PROTOCOLS, Protocol
from evaluator.reports.report import Report
from evaluator.scoring import Submission, for_each_class
from evaluator.support.parallel import on_threads
from evaluator.truth import GroundTruth


@dataclass(frozen=True)
class Diagnosis:
    report: Report
    manifest: Manifest
    matches: dict[str, dict[str, Any]]  # `AnyMatches`, by sequence, then by class

    @cached_property
    def errors(self) -> list[Error]:
        """The costliest come first, and equal ones by sequence and frame."""
        places = {sequence: place for place, sequence in enumerate(self.matches)}
        errors = (error for name in self.report.by_class for error in self._errors_of(name))
        return sorted(errors, key=lambda one: (-one.cost, places[one.sequence], one.first_frame))

    def _errors_of(self, name: str) -> Iterator[Error]:
        rules, tallies = PROTOCOLS[self.report.protocol], self.report.by_class[name]
        ranked = self.report.classes_with_truth
        weight = (name in ranked) / max(len(ranked), 1)
        every = [self.matches[sequence][name] for sequence in tallies]
        if rules.by_object:
            weight /= max(sum(len(one.courses) for one in every), 1)
            return chain.from_iterable(one.errors(weight) for one in every)
        if rules.whole_tracks:
            costs = Costs({sequence: one["ap"] for sequence, one in tallies.items()}, weight)
            return chain.from_iterable(one.errors(name, costs) for one in every)
        total = np.sum([one["hota"] for one in tallies.values()], axis=0)
        return chain.from_iterable(errors_in(one, total, weight) for one in every)

    @cached_property
    def _threshold(self) -> tuple[float, float] | None:
        is_tracking = PROTOCOLS[self.report.protocol].is_tracking
        return best_threshold(self.report.protocol, self.matches) if is_tracking else None

    @property
    def best_threshold(self) -> float | None:
        """The `min_score` behind `what_if["threshold"]`."""
        return self._threshold[0] if self._threshold else None

    @cached_property
    def what_if(self) -> dict[str, float]:
        """The HOTA after each correction, and with the best `threshold` if masks have scores."""
        if not PROTOCOLS[self.report.protocol].is_tracking:
            return {}

        def rescore(by_class: dict[str, Matches]) -> dict[str, dict[str, metrics.Tally]]:
            return {name: corrections.tallies(one) for name, one in by_class.items()}

        rescored = dict(
            zip(self.matches, on_threads(rescore, list(self.matches.values())), strict=True)
        )
        return {
            fix: Report(
                self.report.protocol,
                {
                    sequence: {name: one[fix] for name, one in by_class.items()}
                    for sequence, by_class in rescored.items()
                },
                [],
            ).combined["HOTA"]
            for fix in corrections.CORRECTIONS
        } | ({"threshold": self._threshold[1]} if self._threshold else {})

    @cached_property
    def curves(self) -> list[Curves]:
        """Under J and F, each object's. The worst come first."""
        every = (one for by_class in self.matches.values() for one in by_class.values())
        found = (own for one in every if isinstance(one, ObjectMatches) for own in one.curves())
        return sorted(found, key=lambda one: one.scores["J&F"])

    def to_dict(self) -> dict[str, Any]:
        found = {"errors": msgspec.to_builtins(self.errors), "what_if": self.what_if}
        return self.report.to_dict() | found | {"best_threshold": self.best_threshold}


def _find(rules: Protocol, sequence: Sequence, *sides: Tracks) -> AnyMatches:
    if not rules.has_diagnosis:
        raise InvalidInput(f"The protocol {rules.name} has no diagnosis.")
    if rules.by_object:
        return ObjectMatches.find(rules, sequence, *sides)
    return (TrackMatches if rules.whole_tracks else Matches).find(sequence, *sides)


def diagnose(
    truth: GroundTruth | Source,
    submission: Submission,
    protocol: str | None = None,
    sequences: Iterable[str | int] | None = None,
    min_score: float | None = None,
) -> Diagnosis:
    """Takes what `evaluate` takes."""
    [(manifest, matches, warnings)] = for_each_class(
        _find, truth, submission, [protocol], sequences, min_score
    )
    families = PROTOCOLS[manifest.protocol].families
    tallies = {
        sequence: {name: metrics.tally(one.overlaps, families) for name, one in by_class.items()}
        for sequence, by_class in matches.items()
    }
    report = Report(manifest.protocol, tallies, warnings, manifest.categories.values())
    return Diagnosis(report, manifest, matches)
