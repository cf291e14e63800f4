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
from evaluator.formats.files import Source
from evaluator.manifest import Manifest
from evaluator.protocols import PROTOCOLS
from evaluator.reports.report import Report
from evaluator.scoring import for_each_class
from evaluator.support.parallel import on_threads
from evaluator.truth import GroundTruth


@dataclass(frozen=True)
class Diagnosis:
    report: Report
    manifest: Manifest
    matches: dict[str, dict[str, Matches]]  # by sequence, then by class

    @cached_property
    def errors(self) -> list[Error]:
        """Under CLEAR's matching, by sequence and then by frame."""
        return [
            error
            for by_class in self.matches.values()
            for error in sorted(
                (error for one in by_class.values() for error in errors_in(one)),
                key=lambda error: error.first_frame,
            )
        ]

    @cached_property
    def what_if(self) -> dict[str, float]:
        """The HOTA with perfect `identities`, no `false` masks, no `misses`, perfect `outlines`."""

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


def diagnose(
    truth: GroundTruth | Source,
    submission: Source,
    protocol: str | None = None,
    sequences: Iterable[str | int] | None = None,
    min_score: float | None = None,
) -> Diagnosis:
    """Takes what `evaluate` takes."""
    manifest, matches, warnings = for_each_class(
        Matches.find, truth, submission, protocol, sequences, min_score
    )
    families = PROTOCOLS[manifest.protocol].families
    tallies = {
        sequence: {name: metrics.tally(one.overlaps, families) for name, one in by_class.items()}
        for sequence, by_class in matches.items()
    }
    report = Report(manifest.protocol, tallies, warnings, manifest.categories.values())
    return Diagnosis(report, manifest, matches)
