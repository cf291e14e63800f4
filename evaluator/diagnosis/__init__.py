"""Why a submission scored what it did. All of it reveals the ground truth."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec

from evaluator import metrics
from evaluator.diagnosis import corrections
from evaluator.diagnosis.errors import Error, errors_in
from evaluator.diagnosis.matches import Matches
from evaluator.diagnosis.objects import Curves, ObjectMatches
from evaluator.diagnosis.viewer import AnyMatches
from evaluator.diagnosis.whole_tracks import TrackMatches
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
        """Under the protocol's matching, by sequence and then by frame."""
        return [
            error
            for by_class in self.matches.values()
            for error in sorted(
                (error for name, one in by_class.items() for error in _errors(name, one)),
                key=lambda error: error.first_frame,
            )
        ]

    @cached_property
    def what_if(self) -> dict[str, float]:
        """The HOTA with perfect `identities`, no `false` masks, no `misses`, perfect `outlines`."""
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
        }

    @cached_property
    def curves(self) -> list[Curves]:
        """Under J and F, each object's. The worst come first."""
        every = (one for by_class in self.matches.values() for one in by_class.values())
        found = (own for one in every if isinstance(one, ObjectMatches) for own in one.curves())
        return sorted(found, key=lambda one: one.scores["J&F"])

    def to_dict(self) -> dict[str, Any]:
        found = {"errors": msgspec.to_builtins(self.errors), "what_if": self.what_if}
        return self.report.to_dict() | found


def _find(rules: Protocol, sequence: Sequence, *sides: Tracks) -> AnyMatches:
    if not rules.has_diagnosis:
        raise InvalidInput(f"The protocol {rules.name} has no diagnosis.")
    if rules.by_object:
        return ObjectMatches.find(rules, sequence, *sides)
    return (TrackMatches if rules.whole_tracks else Matches).find(sequence, *sides)


def _errors(class_name: str, matches: AnyMatches) -> Iterable[Error]:
    return errors_in(matches) if isinstance(matches, Matches) else matches.errors(class_name)


def diagnose(
    truth: GroundTruth | Source,
    submission: Submission,
    protocol: str | None = None,
    sequences: Iterable[str | int] | None = None,
    min_score: float | None = None,
) -> Diagnosis:
    """Takes what `evaluate` takes."""
    manifest, matches, warnings = for_each_class(
        _find, truth, submission, protocol, sequences, min_score
    )
    families = PROTOCOLS[manifest.protocol].families
    tallies = {
        sequence: {name: metrics.tally(one.overlaps, families) for name, one in by_class.items()}
        for sequence, by_class in matches.items()
    }
    report = Report(manifest.protocol, tallies, warnings, manifest.categories.values())
    return Diagnosis(report, manifest, matches)
