"""The diagnosis of one submission, or of several side by side, as HTML."""

import base64
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from string import ascii_uppercase
from typing import Any

import jinja2

import evaluator
from evaluator.diagnosis import Diagnosis, charts, pictures
from evaluator.diagnosis.comparison import differences
from evaluator.diagnosis.errors import Error
from evaluator.diagnosis.findings import Findings, findings_of
from evaluator.diagnosis.text import fixes, things
from evaluator.formats.files import Source, open_files
from evaluator.manifest import Manifest
from evaluator.protocols import PROTOCOLS
from evaluator.reports.bootstrap import against_the_best
from evaluator.reports.conditions import Tags
from evaluator.reports.report import Report
from evaluator.reports.table import format_gain, format_interval, format_score

FOLDER = Path(__file__).parent
MOST_ROWS = 200
ROWS_TO_FILTER = 3000
LETTERS = ["".join(one) for count in (1, 2, 3) for one in product(ascii_uppercase, repeat=count)]


@dataclass(frozen=True)
class Subject:
    """A submission on the page. Without `findings`, it shows only what the scores tell."""

    name: str
    report: Report
    findings: Findings | None = None


def body(
    subjects: list[Subject],
    tags: Tags,
    masks_url: Callable[[int, str], str],
    picture_urls: Mapping[str, str],
) -> str:
    """The HTML, for a page that loads static/. `masks_url` takes a subject's index."""
    reports = [one.report for one in subjects]
    findings = [one.findings for one in subjects if one.findings]
    letters, rules = LETTERS[: len(subjects)], PROTOCOLS[reports[0].protocol]
    by_letter = dict(zip(letters, reports, strict=True))
    template, own = "objects.html", {}
    if rules.is_tracking:
        template, own = "tracking.html", _of_tracking(by_letter, findings)
    elif rules.whole_tracks:
        template, own = "whole_tracks.html", _of_whole_tracks(by_letter)
    return TEMPLATES.get_template("body.html").render(
        **own,
        template=template,
        things=things(rules.name),
        has_scores=rules.whole_tracks,
        subjects=subjects,
        letters=letters,
        metrics=reports[0].columns.main if len(subjects) == 1 else reports[0].columns.headline,
        by_sequence={
            name: [one.sequences[name] for one in reports] for name in reports[0].sequences
        },
        pooled=[("Pooled", [one.pooled for one in reports])]
        * any(len(one.by_class) > 1 for one in reports),
        by_condition={
            f"{tag} ({len(names)})": [one.only(names).combined for one in reports]
            for tag, names in reports[0].conditions(tags).items()
        },
        findings=findings,
        listed=[_listed(one.errors, len(reports[0].by_sequence)) for one in findings],
        counts=[Counter(f"{e.kind} {e.sequence}" for e in one.errors) for one in findings],
        ranked_by=rules.columns.ranked_by,
        verdicts=against_the_best(by_letter) if len(subjects) > 1 else {},
        most_rows=MOST_ROWS,
        masks_url=masks_url,
        picture_urls=picture_urls,
    )


def _listed(errors: list[Error], sequences: int) -> list[Error]:
    """The costliest in all, and enough of each kind and sequence for the table's filters."""
    most, counts = min(max(ROWS_TO_FILTER // (3 * sequences), 2), MOST_ROWS), Counter[object]()
    kept = []
    for place, one in enumerate(errors):
        counts[one.kind, one.sequence] += 1
        if place < MOST_ROWS or counts[one.kind, one.sequence] <= most:
            kept.append(one)
    return kept


def _of_tracking(reports: dict[str, Report], findings: list[Findings]) -> dict[str, Any]:
    labels = fixes(reports["A"].protocol)
    gains = {fix: hota for one in findings[::-1] for fix, hota in one.what_if.items()}
    return {
        "curves": charts.curves(reports),
        "fixes": [(fix, labels[fix]) for fix in sorted(gains, key=lambda fix: -gains[fix])],
        "differences": differences(*(one.errors for one in findings)) if len(findings) == 2 else [],
    }


def _of_whole_tracks(reports: dict[str, Report]) -> dict[str, Any]:
    scores = [one.class_scores for one in reports.values()]
    shared = (name for name in scores[0] if all(name in one for one in scores))
    return {
        "curves": charts.precision_and_recall(reports),
        "by_class": {name: [one[name] for one in scores] for name in shared},
    }


def standalone(subjects: list[Subject], tags: Tags, frames: Mapping[str, bytes]) -> str:
    """One file that needs no server and no network."""

    def masks_url(index: int, sequence: str) -> str:
        findings = subjects[index].findings
        assert findings
        return _data_url(findings.masks[sequence])

    urls = {sequence: _data_url(packed) for sequence, packed in frames.items()}
    return TEMPLATES.get_template("standalone.html").render(
        subjects=subjects,
        body=body(subjects, tags, masks_url, urls),
        version=evaluator.__version__,
        static=lambda name: (FOLDER / "static" / name).read_text("utf-8"),
    )


def write_report(
    path: Path,
    diagnoses: Mapping[str, Diagnosis],
    tags: Tags,
    frames: Source | None,
    manifest: Manifest,
) -> None:
    subjects = [Subject(name, one.report, findings_of(one)) for name, one in diagnoses.items()]
    packed = {}
    if frames:
        with open_files(frames, pictures.LIMIT) as files:
            found = pictures.by_sequence(files, manifest.only(subjects[0].report.sequences))
            packed = {sequence: pictures.pack_pictures(own) for sequence, own in found.items()}
    path.write_text(standalone(subjects, tags, packed), "utf-8", errors="replace")


def _data_url(content: bytes, media_type: str = "application/octet-stream") -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(FOLDER / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters |= {
    "score": format_score,
    "gain": format_gain,
    "interval": format_interval,
    "svg": lambda picture: _data_url(picture, "image/svg+xml"),
}
