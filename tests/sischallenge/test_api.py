import json

import pytest

import evaluator
from tests.sischallenge.people import leaderboard, results_file, score_all
from tests.support import TYPICAL, as_json, assert_same_scores, small_submission, small_truth

SUBMISSIONS = "/api/v1/challenges/mice/phases/test/submissions"


@pytest.mark.parametrize("protocol", ["standard", "mousesis-2025"])
def test_an_upload_is_queued_then_scored_by_the_challenges_protocol(import_bundle, alice, protocol):
    labels = (TYPICAL / "annotations.json").read_bytes()
    import_bundle(truth=labels, protocol=protocol, phase={"feedback": "full"})

    response = alice.upload((TYPICAL / "final_results.json").read_bytes(), method="Mine")

    number = response.json()["id"]
    assert (response.status_code, response.json()) == (202, {"id": number, "status": "queued"})
    assert alice.read(number)["scores"] is None
    score_all()
    outcome = alice.read(number)
    expected = json.loads((TYPICAL / "expected.json").read_text())[protocol]
    assert (outcome["status"], outcome["error"], outcome["warnings"]) == ("scored", None, [])
    assert_same_scores(outcome["scores"], expected)
    [entry] = leaderboard()["entries"]
    assert (entry["rank"], entry["team"], entry["method"]) == (1, "alice", "Mine")
    assert entry["scores"] == outcome["scores"]["combined"]
    assert leaderboard()["protocol"] == outcome["protocol"] == protocol


def test_each_teams_best_is_ranked_by_hota_then_by_arrival(challenge, person):
    first, second, third, empty = map(person, ["first", "second", "third", "empty"])
    empty.submit([])
    third.submit(small_submission(shift=2))
    first.submit(small_submission(shift=3))
    best = first.submit(small_submission(shift=1))
    second.submit(small_submission(shift=1))
    first.submit(small_submission(shift=4))

    entries = leaderboard()["entries"]

    assert [(one["rank"], one["team"]) for one in entries] == [
        (1, "first"), (2, "second"), (3, "third"), (4, "empty"),
    ]  # fmt: skip
    assert entries[0]["scores"] == best["scores"]["combined"]


@pytest.mark.parametrize(("content", "cause"), [(b"[{", "truncated"), (b"", "is empty")])
def test_a_bad_file_is_rejected_with_the_evaluators_words(challenge, alice, content, cause):
    outcome = alice.submit(content)

    assert (outcome["status"], outcome["scores"]) == ("rejected", None)
    assert outcome["error"].startswith("results.json")
    assert cause in outcome["error"]
    assert leaderboard()["entries"] == []


def test_warnings_reach_the_participant(challenge, alice):
    assert "no tracks for sequence 12" in alice.submit(small_submission()[:2])["warnings"][0]


def test_refusals_have_a_status_and_a_cause(challenge, alice, client):
    def post(caller, address=SUBMISSIONS, **options):
        return caller.post(address, {"file": results_file()}, **options)

    responses = [
        (401, post(client)),
        (401, post(client, headers={"Authorization": "Bearer wrong"})),
        (401, post(alice.browser)),
        (404, post(alice.api, SUBMISSIONS.replace("test", "other"))),
        (413, post(alice.api, CONTENT_LENGTH=str(2**30))),
        (422, alice.api.post(SUBMISSIONS)),
        (422, alice.upload(method="x" * 101)),
        (422, alice.upload(method="\0")),
    ]

    for status, response in responses:
        assert response.status_code == status
        assert isinstance(response.json()["detail"], str)
    assert not challenge.teams.exists()


def test_an_idempotency_key_returns_the_first_submission(import_bundle, alice, bob):
    import_bundle(phase={"total_limit": 1})
    key = {"Idempotency-Key": "run-1"}

    first = alice.upload(headers=key).json()

    assert alice.upload(headers=key).json() == first
    assert alice.upload([], headers=key).status_code == 422
    assert bob.upload(headers=key).json()["id"] != first["id"]


def test_the_manifest_is_enough_to_check_a_file(challenge, client):
    manifest = client.get("/api/v1/challenges/mice/phases/test/manifest").json()

    assert manifest == evaluator.load_ground_truth(as_json(small_truth())).manifest.to_dict()
    assert evaluator.check(manifest, as_json(small_submission())) == []


def test_the_docs_come_from_our_own_static_files(db, client):
    page = client.get("/api/v1/docs").text

    assert "/static/ninja/swagger-ui-bundle.js" in page
    assert "://" not in page
    assert "/api/v1/submissions/{id}" in client.get("/api/v1/openapi.json").json()["paths"]


@pytest.mark.parametrize("name", ["a." + "é" * 250, "../../x.json", "<b>.json", "...", "=1+1"])
def test_any_file_name_will_do(challenge, alice, name):
    number = alice.api.post(SUBMISSIONS, {"file": results_file(name=name)}).json()["id"]
    score_all()

    assert alice.read(number)["status"] == "scored"
