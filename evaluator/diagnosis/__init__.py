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
from evaluator.diagnosis.whole_tracks import TrackMatches
from evaluator.errors import InvalidInput
from evaluator.formats.files import Source
from evaluator.geometry.tracks import Tracks
from evaluator.manifest import Manifest, Sequence
from evaluator.protocols import PROTOCOLS, Protocol
from evaluator.reports.report import Report
from evaluator.scoring import for_each_class
from evaluator.support.parallel import on_threads
from evaluator.truth import GroundTruth


@dataclass(frozen=True)
class Diagnosis:
    report: Report
    manifest: Manifest
    matches: dict[str, dict[str, Any]]  # `Matches` or `TrackMatches`, by sequence, then by class

    @cached_property
    def errors(self) -> list[Error]:
        """Under CLEAR's matching or that of whole tracks, by sequence and then by frame."""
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

    def to_dict(self) -> dict[str, Any]:
        found = {"errors": msgspec.to_builtins(self.errors), "what_if": self.what_if}
        return self.report.to_dict() | found


def _find(rules: Protocol, sequence: Sequence, *sides: Tracks) -> Matches | TrackMatches:
    if not rules.has_diagnosis:
        raise InvalidInput(f"The protocol {rules.name} has no diagnosis.")
    return (TrackMatches if rules.whole_tracks else Matches).find(sequence, *sides)


def _errors(class_name: str, matches: Matches | TrackMatches) -> Iterable[Error]:
    return errors_in(matches) if isinstance(matches, Matches) else matches.errors(class_name)


def diagnose(
    truth: GroundTruth | Source,
    submission: Source,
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
