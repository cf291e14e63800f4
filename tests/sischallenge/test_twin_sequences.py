"""Labels that occur in several phases, or under several names."""

import pytest

from tests.sischallenge.people import (
    consequences,
    form_of,
    leaderboard,
    results_file,
)
from tests.support import (
    box,
    dataset,
    small_truth,
    track,
)

PRIVATE = {"private_sequences": ["12"]}


def long_sequences(names, shift=0):
    """The first is the same in each call. The last has three tracks, and `shift` moves one."""
    walks = [[box(row, n % 24) for n in range(200)] for row in (0, 5, 9, 13 + shift)]
    tracks = [track(names[0], walks[0]), *(track(names[1], walk) for walk in walks[:0:-1])]
    return dataset(tracks, dict.fromkeys(names, 200))


@pytest.mark.parametrize(("name", "shift"), [("28", 1), ("copy", 0), ("copy", 1)])
def test_a_private_sequence_stays_hidden_when_it_is_corrected_or_renamed(
    import_bundle, organizer, name, shift
):
    phases = [
        {"slug": "test", "ground_truth": "labels.json", "private_sequences": ["28"]},
        {"slug": "dev", "ground_truth": "labels.json"},
    ]
    dev = import_bundle(truth=long_sequences(["26", "28"]), phases=phases).phases.get(slug="dev")
    labels = results_file(long_sequences(["26", name], shift))

    organizer.confirm(organizer.edit(form_of(dev), labels=labels, public_labels="on"))

    assert leaderboard("dev")["sequences"] == ["26"]
    assert organizer.browser.get("/challenges/mice/phases/dev/labels/").status_code == 404


def test_a_copy_is_hidden_beside_its_original_whichever_phase_came_first(import_bundle):
    truth = small_truth()
    truth["videos"].append(truth["videos"][1] | {"id": "copy"})
    truth["annotations"].append(truth["annotations"][2] | {"video_id": "copy", "id": 9})
    phases = [
        {"slug": "dev", "ground_truth": "dev.json"},
        {"slug": "test", "ground_truth": "labels.json", **PRIVATE},
    ]

    import_bundle(phases=phases, files={"dev.json": truth})

    assert leaderboard("dev")["sequences"] == ["03"]


def test_another_sequence_of_the_same_name_is_not_hidden(import_bundle):
    phases = [
        {"slug": "test", "ground_truth": "labels.json", **PRIVATE},
        {"slug": "dev", "ground_truth": "dev.json"},
    ]
    import_bundle(phases=phases, files={"dev.json": long_sequences(["03", "12"])})

    assert leaderboard("dev")["sequences"] == ["03", "12"]


def test_public_labels_that_were_uploaded_to_the_wrong_phase_are_offered_again(
    import_bundle, organizer, client
):
    public = long_sequences(["03", "12"])
    phases = [
        {"slug": "dev", "ground_truth": "dev.json", "public_labels": True},
        {"slug": "test", "ground_truth": "labels.json", **PRIVATE},
    ]
    test = import_bundle(phases=phases, files={"dev.json": public}).phases.get(slug="test")

    question = organizer.edit(form_of(test), labels=results_file(public))
    organizer.confirm(question)
    organizer.confirm(organizer.edit(form_of(test), labels=results_file(small_truth())))

    assert "The labels of “dev” are no longer offered." in consequences(question)
    assert client.get("/challenges/mice/phases/dev/labels/").status_code == 200
