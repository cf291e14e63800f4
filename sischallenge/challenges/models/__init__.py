from django.db.models.signals import post_delete

from sischallenge.challenges.models.challenge import (
    Challenge,
    Division,
    FirstMasks,
    Frames,
    GroundTruth,
    Phase,
)
from sischallenge.challenges.models.content import (
    Announcement,
    AuditEvent,
    Download,
    Page,
    PublishedResult,
)
from sischallenge.challenges.models.fact_sheet import Answer, Question
from sischallenge.challenges.models.files import delete_file
from sischallenge.challenges.models.submission import Entry, Resampling, Result, Status, Submission
from sischallenge.challenges.models.team import Grant, Membership, SpentUpload, Team

__all__ = [
    "Announcement", "Answer", "AuditEvent", "Challenge", "Division", "Download", "Entry",
    "FirstMasks", "Frames", "Grant", "GroundTruth", "Membership", "Page", "Phase",
    "PublishedResult", "Question", "Resampling", "Result", "SpentUpload", "Status", "Submission",
    "Team",
]  # fmt: skip

for model in (Answer, Download, FirstMasks, Frames, GroundTruth, Submission):
    post_delete.connect(delete_file, model)
