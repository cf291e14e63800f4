"""Deadlines and limits."""

import gzip

import pytest

from tests.sischallenge.people import DIVISIONS, at, leaderboard, ranking, results_file, score_all
from tests.support import as_json, as_zip, small_submission

WINDOW = {"opens": "2025-02-07T00:00:00Z", "closes": "2025-05-23T23:59:59-12:00"}


@pytest.mark.parametrize(
    ("time", "status", "cause"),
    [
        ("2025-02-06 23:59:59", 403, "opens on 6 Feb 2025, 12:00 AoE"),
        ("2025-02-07 00:00:00", 202, ""),
        ("2025-05-24 11:59:59.9", 202, ""),
        ("2025-05-24 12:00:00", 403, "closed on 23 May 2025, 23:59 AoE"),
    ],
)
def test_the_deadline_is_enforced_in_the_zone_it_was_stated_in(
    import_bundle, alice, time, status, cause
):
    import_bundle(phase=WINDOW)

    with at(time):
        response = alice.upload()

    assert response.status_code == status
    assert cause in response.json().get("detail", "")


def test_arrival_counts_and_not_the_time_of_scoring(import_bundle, alice):
    import_bundle(phase=WINDOW)
    with at("2025-05-24 11:59:59"):
        number = alice.upload().json()["id"]

    score_all()

    assert alice.read(number)["status"] == "scored"


def test_the_daily_limit_refills_at_midnight_utc_until_the_total_is_used(import_bundle, alice, bob):
    import_bundle(phase={"daily_limit": 2, "total_limit": 3})

    with at("2025-03-01 23:00"):
        assert [alice.upload(small_submission(n)).status_code for n in (1, 2)] == [202, 202]
        refused = alice.upload(small_submission(3))
        assert (refused.status_code, refused["Retry-After"]) == (429, "3600")
        assert "2 Mar 2025, 00:00 UTC" in refused.json()["detail"]
        assert bob.upload().status_code == 202
    with at("2025-03-02 00:00"):
        assert alice.upload(small_submission(3)).status_code == 202
        assert "used all" in alice.upload(small_submission(4)).json()["detail"]


def test_a_rejected_file_costs_no_quota(import_bundle, alice):
    import_bundle(phase={"total_limit": 1})

    assert alice.submit(b"nonsense")["status"] == "rejected"
    assert alice.submit()["status"] == "scored"


def test_the_page_has_the_same_limit_and_a_refusal_stores_nothing(import_bundle, alice, settings):
    import_bundle(phase={"total_limit": 1})
    alice.upload()
    stored = {path for path in settings.MEDIA_ROOT.rglob("*") if path.is_file()}

    page = alice.browser.post("/challenges/mice/phases/test/submit/", {"upload": results_file([])})

    assert "used all its submissions" in page.text
    assert {path for path in settings.MEDIA_ROOT.rglob("*") if path.is_file()} == stored


def test_entries_ranks_and_limits_are_per_division(import_bundle, alice, bob):
    import_bundle(divisions=DIVISIONS, phase={"total_limit": 1})

    assert alice.submit()["division"] == "both"
    assert alice.upload([], division="both").status_code == 429
    assert alice.submit(small_submission(3), division="events")["status"] == "scored"
    bob.submit(small_submission(2), division="events")

    rows = [(one["division"], one["rank"], one["team"]) for one in leaderboard()["entries"]]
    assert rows == [("both", 1, "alice"), ("events", 1, "bob"), ("events", 2, "alice")]
    assert ranking(division="events") == ["bob", "alice"]
    assert "one of: both, events" in bob.upload(division="frames").json()["detail"]
    quotas = bob.api.get("/api/v1/challenges/mice/phases/test/quota").json()
    assert [(one["division"]["slug"], one["left_in_all"]) for one in quotas] == [
        ("both", 1),
        ("events", 0),
    ]


def test_the_same_content_in_any_packing_returns_its_submission(import_bundle, alice, bob):
    import_bundle(phase={"total_limit": 1})
    content = as_json(small_submission())

    first = alice.upload(content).json()["id"]

    assert alice.upload(gzip.compress(content)).json() == {"id": first, "status": "queued"}
    score_all()
    assert alice.upload(as_zip({"a/b.json": content, ".DS_Store": "x"})).json()["id"] == first
    assert bob.upload(content).json()["id"] != first


def test_a_check_validates_without_scoring_or_quota(import_bundle, alice):
    import_bundle(phase={"total_limit": 1})

    valid = alice.submit(check_only=True)
    assert (valid["status"], valid["scores"], ranking()) == ("valid", None, [])
    assert "This file is valid" in alice.browser.get(f"/submissions/{valid['id']}/").text
    assert "truncated" in alice.submit(b"[", check_only=True)["error"]
    assert alice.submit()["status"] == "scored"
    assert alice.submit(check_only=True)["status"] == "valid"


@pytest.mark.parametrize(
    ("check_only", "cause", "real_upload"),
    [(True, "30 checks", 202), (False, "30 rejected files", 429)],
)
def test_checks_and_rejections_have_their_own_rate_limits(
    challenge, alice, check_only, cause, real_upload
):
    with at("2025-03-01 10:00"):
        for _ in range(30):
            alice.submit(b"nonsense", check_only=check_only)
    with at("2025-03-01 10:45"):
        refused = alice.upload(b"nonsense", check_only=check_only)
        assert (refused.status_code, refused["Retry-After"]) == (429, "900")
        assert cause in refused.json()["detail"]
        assert alice.upload().status_code == real_upload
    with at("2025-03-01 11:00"):
        assert alice.upload(b"nonsense", check_only=check_only).status_code == 202


def test_a_team_cannot_flood_the_queue_before_its_files_are_rejected(challenge, alice):
    statuses = [alice.upload(b"nonsense %d" % number).status_code for number in range(51)]

    assert statuses == [202] * 50 + [429]
