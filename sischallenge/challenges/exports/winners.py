"""The top teams' files, reports and addresses, as a zip for organizers."""

import zipfile
from typing import IO

from django.utils.text import slugify

from evaluator.reports.table import to_csv
from sischallenge.challenges.domain.access import memberships
from sischallenge.challenges.domain.submissions.verification import Case
from sischallenge.challenges.domain.teams import fact_sheets
from sischallenge.challenges.models import Phase
from sischallenge.challenges.models.files import add_to_zip

FACTS = (
    "division",
    "rank",
    "team",
    "affiliation",
    "method",
    "description",
    "paper_url",
    "code_url",
)


def write(phase: Phase, cases: list[Case], target: IO[bytes]) -> None:
    slugs, metric = [one.slug for one in phase.challenge.questions.all()], phase.columns.ranked_by
    rows: list[list[object]] = [[*FACTS, metric, "addresses", "file", *slugs]]
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for case in cases:
            row = case.row
            folder = slugify(
                f"{row.division or ''} {row.rank:02} {row.team[:40]}", allow_unicode=True
            )
            answers = fact_sheets.answers(case.team) | fact_sheets.answers(case.submission)
            texts = {
                slug: add_to_zip(archive, f"{folder}/{slug}", one.file) if one.file else one.text
                for slug, one in answers.items()
            }
            addresses = ", ".join(one.email for one in memberships.members(case.team) if one.email)
            file = add_to_zip(archive, folder, case.submission.file)
            facts = (getattr(row, name) for name in FACTS)
            rows.append([*facts, row.scores[metric], addresses, file, *map(texts.get, slugs)])
        archive.writestr("teams.csv", "\ufeff" + to_csv(rows))
