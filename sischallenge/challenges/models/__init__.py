from sischallenge.challenges.models.challenge import Challenge, GroundTruth, Phase
from sischallenge.challenges.models.submission import Entry, Result, Status, Submission
from sischallenge.challenges.models.team import Membership, Team

__all__ = [
    "Challenge", "Entry", "GroundTruth", "Membership", "Phase", "Result", "Status", "Submission",
    "Team",
]  # fmt: skip
