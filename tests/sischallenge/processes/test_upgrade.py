"""What version 0.3.0 stored: a simulated challenge with an open and an ended phase."""

import json

import pytest

from tests.services import eventually, free_port
from tests.support import RELEASE

pytestmark = pytest.mark.full

BEFORE = json.loads((RELEASE / "leaderboards.json").read_text())


def test_its_backup_opens_with_the_same_scores_and_the_open_phase_is_rescored(blank_site):
    def scores(phase):
        return {one["team"]: one["scores"] for one in site.entries(f"mice/phases/{phase}")}

    site = blank_site
    site.command("restore", RELEASE / "backup.zip")
    site.environment["REDIS_URL"] = f"redis://127.0.0.1:{free_port()}"  # nothing is scored yet
    site.serve()
    assert {phase: scores(phase) for phase in BEFORE} == BEFORE
    boards = (site.http.get(f"/api/v1/challenges/mice/phases/{one}/leaderboard") for one in BEFORE)
    published = [one["scores"] for board in boards for one in board.json()["published"]]
    assert published == [{"HOTA": 0.5, "MOTA": 0.4}]

    site.server.stop()
    del site.environment["REDIS_URL"]
    site.serve()

    eventually(lambda: scores("open") != BEFORE["open"])
    assert scores("open")["alice"]["HOTA"] == 1  # its masks with no pixels no longer count
    assert scores("open")["Anonymous"] == BEFORE["open"]["Anonymous"]
    assert scores("ended") == BEFORE["ended"]
    assert site.query(
        "SELECT count(*) FROM challenges_auditevent WHERE action LIKE 'An upgrade%'"
    ) == [(1,)]


def test_its_bundle_imports(site):
    assert "Imported Mice" in site.command("import_challenge", RELEASE / "bundle.zip")
