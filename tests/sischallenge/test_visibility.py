"""What reaches whom."""

import itertools
import re

import pytest
from django.test import Client
from django.urls import URLPattern, get_resolver

import evaluator
from sischallenge.challenges.models import GroundTruth, Submission
from tests.sischallenge.people import leaderboard
from tests.support import as_json, small_submission, small_truth


def every_address(values, patterns=None, prefix="/"):
    """Each route of the site, with each combination of the values for its parameters."""
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(entry.pattern)
        if not isinstance(entry, URLPattern):
            yield from every_address(values, entry.url_patterns, route)
        elif "(?P" not in route and "logout" not in route:
            parts = re.split(r"<(?:\w+:)?(\w+)>", route)
            choices = [values.get(part, ["1"]) if n % 2 else [part] for n, part in enumerate(parts)]
            yield from ("".join(map(str, one)) for one in itertools.product(*choices))


def everything_seen_by(*clients):
    numbers = list(Submission.objects.values_list("pk", flat=True))
    values = {"challenge": ["mice"], "phase": ["test"], "id": numbers, "submission": numbers}
    addresses = list(every_address(values | {"object_id": numbers}))
    for stored in [*GroundTruth.objects.all(), *Submission.objects.all()]:
        prefixes = ("/", "/media/", "/files/", "/static/", "/static/../files/")
        addresses += [prefix + stored.file.name for prefix in prefixes]
    responses = [client.get(address) for client in clients for address in addresses]
    assert max(response.status_code for response in responses) < 500
    return "\n".join(response.getvalue().decode(errors="replace") for response in responses)


def masks_of(tracks):
    return [mask["counts"] for one in tracks for mask in one["segmentations"] if mask]


def test_no_address_gives_labels_or_anothers_upload(challenge, alice, bob, organizer):
    alice.submit(small_submission(shift=1), method="alice-stands")
    alice.submit(small_submission(shift=2), method="alice-tried")
    bob.submit(small_submission(shift=3))

    seen = everything_seen_by(Client(), bob.browser, bob.api)

    secrets = masks_of(small_truth()["annotations"] + small_submission(shift=1))
    assert [text for text in [*secrets, "alice-tried", "CLR_TP"] if text in seen] == []
    assert "alice-stands" in seen
    assert "alice-tried" in everything_seen_by(alice.browser)
    assert "alice-tried" in everything_seen_by(organizer.browser)


def test_another_teams_submission_is_not_found(challenge, alice, bob):
    number = alice.submit()["id"]

    assert bob.api.get(f"/api/v1/submissions/{number}").status_code == 404
    assert bob.browser.get(f"/submissions/{number}/").status_code == 404


def test_a_draft_is_for_its_organizers_only(import_bundle, alice, organizer):
    import_bundle(draft=True, title="Unannounced")

    assert "Unannounced" not in everything_seen_by(Client(), alice.browser, alice.api)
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
