"""Deadlines and limits."""

from datetime import UTC, datetime

import pytest
import time_machine

from tests.sischallenge.people import results_file, score_all
from tests.support import small_submission

WINDOW = {"opens": "2025-02-07T00:00:00Z", "closes": "2025-05-23T23:59:59-12:00"}


def at(time):
    return time_machine.travel(datetime.fromisoformat(time).replace(tzinfo=UTC), tick=False)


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
