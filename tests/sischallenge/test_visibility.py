"""What reaches whom."""

import pytest
from django.test import Client

import evaluator
from sischallenge.challenges.domain.changes import applying
from sischallenge.challenges.domain.leaderboards import entries
from sischallenge.challenges.models import Phase
from tests.sischallenge.crawling import found_by, masks_of
from tests.sischallenge.people import at, leaderboard, rank_all, ranking, score_all
from tests.support import as_json, box, frames_zip, small_submission, small_truth, track


def test_no_address_gives_labels_or_anothers_upload(challenge, alice, bob, organizer):
    alice.submit(small_submission(shift=1), method="alice-stands")
    alice.submit(small_submission(shift=2), method="alice-tried")
    bob.submit(small_submission(shift=3))

    allowed = ["alice-stands", masks_of(small_submission(shift=3))[0]]  # his own upload
    secrets = masks_of(small_truth()["annotations"] + small_submission(shift=1))
    secrets += ["alice-tried", "CLR_TP"]

    assert found_by(allowed + secrets, Client(), bob.browser, bob.api) == allowed
    assert found_by(["alice-tried"], alice.browser)
    assert found_by(["alice-tried"], organizer.browser)


@pytest.mark.slow
def test_what_reveals_labels_is_for_organizers_until_the_labels_are_public(
    import_bundle, alice, bob, organizer
):
    import_bundle(phase={"frames": "frames.zip"}, files={"frames.zip": frames_zip()})
    alice.submit(small_submission(shift=1))
    revealing = ["<h2>What would help most", "<h2>Timeline", "<h2>Errors", "truth_id", "JFIF"]

    assert found_by(revealing, alice.browser, alice.api) == []
    assert found_by([*revealing, "on no page"], organizer.browser) == revealing  # and none fails

    import_bundle(phase={"public_labels": True})

    assert found_by(revealing, alice.browser) == revealing
    assert found_by(revealing, Client(), bob.browser) == []


def test_another_teams_submission_is_not_found(challenge, alice, bob):
    number = alice.submit()["id"]

    assert bob.api.get(f"/api/v1/submissions/{number}").status_code == 404
    assert bob.browser.get(f"/submissions/{number}/").status_code == 404


def test_a_draft_is_for_its_organizers_only(import_bundle, alice, organizer):
    import_bundle(draft=True, title="Unannounced")

    assert found_by(["Unannounced"], Client(), alice.browser, alice.api) == []
    assert alice.upload().status_code == 404
    assert "Unannounced" in organizer.browser.get("/challenges/mice/").text


@pytest.mark.parametrize(
    ("feedback", "sequences", "has_counts"),
    [("rates", ["03", "12"], False), ("combined", [], False), ("full", ["03", "12"], True)],
)
def test_feedback(import_bundle, alice, feedback, sequences, has_counts):
    import_bundle(phase={"feedback": feedback})

    outcome = alice.submit()

    scores = outcome["scores"]
    assert list(scores["sequences"]) == list(scores["classes"]["mouse"]["sequences"]) == sequences
    assert ("CLR_TP" in str(outcome)) == ("CLR_TP" in str(leaderboard())) == has_counts


def test_private_sequences_are_left_out_of_scores_and_order(import_bundle, alice, bob, organizer):
    import_bundle()
    perfect = small_truth()["annotations"]
    public_only = alice.submit(perfect[:2])
    bob.submit(small_submission(shift=1)[:1] + perfect[1:])
    assert [entry["team"] for entry in leaderboard()["entries"]] == ["bob", "alice"]

    import_bundle(phase={"private_sequences": [12]})

    assert [entry["team"] for entry in leaderboard()["entries"]] == ["alice", "bob"]
    scores = alice.read(public_only["id"])["scores"]
    assert (scores["combined"]["HOTA"], list(scores["sequences"])) == (1, ["03"])
    whole = evaluator.evaluate(as_json(small_truth()), as_json(perfect[:2]))
    assert organizer.read(public_only["id"])["scores"]["combined"] == whole.combined


def test_with_every_sequence_private_there_are_no_scores_and_no_order(import_bundle, alice):
    import_bundle(phase={"private_sequences": [3, 12]})

    outcome = alice.submit()

    assert (outcome["status"], outcome["scores"]) == ("scored", None)
    assert leaderboard()["entries"] == []
    assert "Every sequence is private" in alice.browser.get(f"/submissions/{outcome['id']}/").text


def phases(*extras, **test):
    """The phase `test`, with sequence 12 private, and others."""
    first = {"slug": "test", "ground_truth": "labels.json", "private_sequences": [12], **test}
    return [first, *({"ground_truth": "labels.json", **extra} for extra in extras)]


def spellings(report):
    """How the figures that need sequence 12 would look in an answer, a page or an export."""
    figures = [report.combined["HOTA"], report.sequences["12"]["HOTA"], report.combined["MOTA"]]
    return [text for value in figures for text in (repr(value), f"{100 * value:.2f}")]


@pytest.mark.slow
def test_before_the_reveal_no_address_gives_anything_of_a_private_sequence(
    import_bundle, person, alice, bob, organizer, mailoutbox, django_capture_on_commit_callbacks
):
    reordered = small_truth()
    reordered["annotations"].reverse()
    after = {
        "slug": "after",
        "ground_truth": "copy.json",
        "public_labels": True,
        "feedback": "full",
    }
    tags = {"03": ["day"], "12": ["day", "night"]}
    import_bundle(phases=phases(after, feedback="full", tags=tags), files={"copy.json": reordered})
    teammate, stranger = person("teammate"), person("stranger")
    import_bundle(slug="rats").organizers.add(stranger.user)
    with django_capture_on_commit_callbacks(execute=True):
        for phase in ("test", "after"):
            alice.submit(phase=phase)
    teammate.join(alice)
    secrets = spellings(evaluator.evaluate(as_json(small_truth()), as_json(small_submission())))
    secrets += masks_of(small_truth()["annotations"][2:])[:1]

    for reader in (bob, alice, teammate, stranger):
        assert found_by(secrets, reader.browser, reader.api) == [], reader.user
    assert found_by(secrets, Client()) == []
    assert [text for text in secrets for mail in mailoutbox if text in mail.body] == []
    assert found_by(secrets[:1], organizer.browser)
    assert leaderboard("after")["entries"][0]["scores"]["CLR_TP"] == 5

    phase = Phase.objects.get(slug="test", challenge__slug="mice")
    organizer.post(f"/admin/challenges/phase/{phase.pk}/reveal/")

    assert found_by(secrets, alice.api, alice.browser) == secrets


def test_the_same_id_with_other_labels_is_not_hidden(import_bundle, alice):
    other = small_truth() | {"annotations": [track("12", [box(0, 0)] * 3)]}
    import_bundle(
        phases=phases({"slug": "dev", "ground_truth": "dev.json"}), files={"dev.json": other}
    )

    assert list(alice.submit(phase="dev")["scores"]["sequences"]) == ["03", "12"]


def test_correcting_private_labels_does_not_uncover_the_old_ones_elsewhere(import_bundle, alice):
    corrected = small_truth() | {"annotations": small_submission()}
    after = {"slug": "after", "ground_truth": "old.json"}
    import_bundle(phases=phases(after), files={"old.json": small_truth()})

    import_bundle(phases=phases(after), truth=corrected, files={"old.json": small_truth()})

    assert list(alice.submit(phase="after")["scores"]["sequences"]) == ["03"]


def test_the_reveal_comes_at_its_time_keeps_the_public_choice_and_is_never_undone(
    import_bundle, alice, bob
):
    import_bundle(phases=phases(reveal="2099-01-01T00:00:00Z"))
    perfect = small_truth()["annotations"]
    alice.submit(perfect[:2], method="best in public")
    better = alice.submit(small_submission()[:1] + perfect[1:], method="best in all")
    bob.submit(small_submission()[:1] + perfect[1:])
    assert (ranking(), leaderboard()["final"]) == (["alice", "bob"], False)

    with at("2099-01-01 00:00"):
        rank_all()
        assert (ranking(), leaderboard()["final"]) == (["bob", "alice"], True)
        assert leaderboard()["entries"][1]["method"] == "best in public"
        assert alice.change(better["id"], chosen=True).status_code == 403
        import_bundle(phases=phases())

    score_all()
    assert leaderboard()["sequences"] == ["03", "12"]


def test_until_a_worker_rebuilds_a_leaderboard_it_says_so_and_shows_nothing_hidden(
    import_bundle, alice, monkeypatch
):
    def shown():
        board = leaderboard()
        assert ("is being updated" in Client().get(f"{address}/").text) == board["updating"]
        assert Client().get(f"{address}.csv").status_code == (503 if board["updating"] else 200)
        return board["updating"], board["final"], [one["scores"] for one in board["entries"]]

    monkeypatch.setattr(applying, "REBUILT_AT_ONCE", 0)
    address = "/challenges/mice/phases/test/leaderboard"
    import_bundle()
    both = alice.submit()["scores"]

    import_bundle(phase={"private_sequences": ["12"], "reveal": "2099-01-01T00:00:00Z"})
    assert shown() == (True, False, [])
    rank_all()
    assert shown() == (False, False, [both["sequences"]["03"]])
    with at("2099-01-01 00:00"):
        assert entries.due().exists()  # with no visitor
        assert shown() == (True, False, [both["sequences"]["03"]])
        assert leaderboard()["sequences"] == ["03"]
        rank_all()
        assert shown() == (False, True, [both["combined"]])


def test_organizers_can_preview_the_final_ranking(import_bundle, alice, organizer):
    import_bundle(phase={"private_sequences": [3, 12]})
    alice.submit(small_submission(1), method="better")
    alice.submit(small_submission(2), method="latest", anonymous=True)
    address = "/challenges/mice/phases/test/leaderboard.json?preview"

    [entry] = organizer.browser.get(address).json()["entries"]

    assert (entry["team"], entry["method"]) == ("alice", "latest")
    assert alice.browser.get(address).status_code == 404
    assert ranking() == []


def test_labels_can_be_downloaded_only_when_public(import_bundle, client):
    address = "/challenges/mice/phases/test/labels/"
    import_bundle()
    assert client.get(address).status_code == 404

    import_bundle(phase={"public_labels": True})

    assert client.get(address).getvalue() == as_json(small_truth())


def test_old_labels_and_their_private_scores_stay_hidden_during_a_rescoring(
    import_bundle, alice, client
):
    import_bundle(phase={"private_sequences": [3, 12]})
    number = alice.submit()["id"]

    import_bundle(truth=small_truth() | {"annotations": []}, phase={"public_labels": True})

    assert (ranking(), alice.read(number)["scores"]) == ([], None)
    assert client.get("/challenges/mice/phases/test/labels/").status_code == 404
    score_all()
    assert client.get("/challenges/mice/phases/test/labels/").status_code == 200


@pytest.mark.parametrize(
    ("test", "after"), [({}, {}), ({"closes": "2020-01-01T00:00Z"}, {"opens": "2099-01-01T00:00Z"})]
)
def test_a_later_phase_does_not_publish_labels_early(import_bundle, client, test, after):
    import_bundle(
        phases=phases(
            {"slug": "after", "public_labels": True, **after}, private_sequences=[], **test
        )
    )

    assert client.get("/challenges/mice/phases/after/labels/").status_code == 404


def test_the_reveal_closes_the_phase(import_bundle, alice):
    import_bundle(phases=phases(reveal="2020-01-01T00:00Z"))

    assert "was revealed" in alice.upload().json()["detail"]
