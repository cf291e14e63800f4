"""An organizer sees what a change will do before it does it."""

import gzip
import io
import sys

import pytest
from django.core.management import CommandError, call_command

from sischallenge.challenges.domain.scoring import worker
from sischallenge.challenges.models import AuditEvent, Challenge, Download, Phase, Submission, Team
from tests.sischallenge.people import (
    ADMIN,
    consequences,
    form_of,
    leaderboard,
    ranking,
    results_file,
    score_all,
)
from tests.sites import write_bundle
from tests.support import (
    as_json,
    as_tar_gz,
    as_zip,
    box,
    dataset,
    small_submission,
    small_truth,
    track,
)

PRIVATE = {"private_sequences": ["12"]}


def last_line():
    return AuditEvent.objects.first().action


@pytest.fixture
def stored_files(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "files"
    return lambda: sorted(path.name for path in settings.MEDIA_ROOT.glob("*/*/*"))


def test_an_older_bundle_is_imported_only_with_consent(
    stored_files, import_bundle, alice, bob, tmp_path, monkeypatch
):
    corrected = small_truth() | {"annotations": small_submission(2)}
    import_bundle(truth=corrected, phase={**PRIVATE, "daily_limit": 5})
    alice.submit(small_submission(0))
    bob.submit(small_submission(2))
    Challenge.objects.update(draft=True)
    older, output, files = write_bundle(tmp_path / "older"), io.StringIO(), stored_files()

    with pytest.raises(CommandError, match=r"Nothing was imported.*--yes"):
        call_command("import_challenge", older, stdout=output)

    expected = [
        "The draft “Mice” becomes public.",
        "Sequence 12 becomes public in “Test”.",
        "Daily limit of “Test”: from 5 to no limit.",
        "“Test” gets other labels, for the sequences 03, 12.",
        "scored again, so its ranking may change. That concerns 2 scored submissions.",
    ]
    assert all(sentence in output.getvalue() for sentence in expected)
    phase = Phase.objects.get()
    assert (phase.daily_limit, phase.next_ground_truth, stored_files()) == (5, None, files)

    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr("builtins.input", lambda _: "n")
    with pytest.raises(CommandError):
        call_command("import_challenge", older, stdout=output)
    monkeypatch.setattr("builtins.input", lambda _: "y")
    call_command("import_challenge", older, stdout=output)
    score_all()
    assert ranking() == ["alice", "bob"]
    assert all(sentence in last_line() for sentence in expected)


def test_a_change_with_no_grave_consequence_is_applied_at_once(organizer, alice, tmp_path):
    alice.submit()

    saved = organizer.edit(form_of(Phase.objects.get()), title="Main", tags="03: [dark]")
    assert (saved.status_code, last_line()) == (302, "Changed phase “Main”: title, tags.")
    call_command("import_challenge", write_bundle(tmp_path / "again", title="Mice II"))

    assert Challenge.objects.get().title == "Mice II"


def test_moving_the_deadline_for_reports_asks_first(import_bundle, organizer):
    phase = import_bundle(phase={"reports_due": "2099-06-01 00:00 UTC"}).phases.get()

    question = organizer.edit(form_of(phase), reports_due="2099-05-01 00:00 UTC")

    assert "Deadline for reports of “Test”: from 1 Jun 2099" in consequences(question)


def test_a_draft_is_set_up_with_no_questions(import_bundle, organizer):
    phase = import_bundle(draft=True, phase=PRIVATE).phases.get()

    saved = organizer.edit(form_of(phase), private_sequences="", daily_limit="3")

    assert saved.status_code == 302
    assert "Daily limit of “Test”: from no limit to 3." in last_line()


def test_a_reveal_in_the_past_asks_first_and_is_logged(import_bundle, organizer, alice):
    phase = import_bundle(phase=PRIVATE).phases.get()
    alice.submit(anonymous=True)

    question = organizer.edit(form_of(phase), reveal="2026-01-01 09:00 UTC+9")

    assert "“Test” is revealed now, and closes for good" in consequences(question)
    assert "Sequence 12 becomes public" in consequences(question)
    assert "Anonymous entries in “Test” get their teams' names" in consequences(question)
    assert "from none to 1 Jan 2026, 00:00 UTC" in consequences(question)
    assert (leaderboard()["sequences"], ranking()) == (["03"], ["Anonymous"])
    organizer.confirm(question)
    assert leaderboard()["sequences"] == ["03", "12"]
    assert consequences(question) in last_line()


def test_consent_covers_only_the_list_that_was_shown(import_bundle, organizer, alice):
    phase = import_bundle(phase=PRIVATE).phases.get()
    question = organizer.browser.get(f"{ADMIN}phase/{phase.pk}/reveal/")
    alice.submit(anonymous=True)

    again = organizer.confirm(question)

    assert "Anonymous entries" in consequences(again)
    assert leaderboard()["sequences"] == ["03"]


@pytest.mark.parametrize(
    "download",
    [
        as_json(small_truth()),
        gzip.compress(as_json(small_truth(), indent=1)),
        as_zip({"a.json": b"{}", "b.json": as_json(small_truth(), sort_keys=True)}),
        as_tar_gz(as_json(small_truth())),
        as_zip({"README": "", "more.zip": as_zip({"a.txt": as_json(small_truth(), indent=2)})}),
    ],
)
@pytest.mark.parametrize("download_first", [True, False])
def test_hidden_labels_are_no_download_in_either_order(
    stored_files, person, download, download_first
):
    staff, challenge = person("staff"), Challenge.objects.create(slug="mice", title="Mice")
    challenge.organizers.add(staff.user)
    steps = {
        "download": {"title": "Data", "file": results_file(download)},
        "phase": {"title": "Test", "slug": "test", "labels": results_file(small_truth())},
    }

    for model in list(steps)[:: 1 if download_first else -1]:
        page = staff.edit(f"{ADMIN}{model}/add/?challenge={challenge.pk}", **steps[model])

    assert "holds a phase&#x27;s ground truth" in page.text
    assert f'value="{steps[model]["title"]}"' in page.text
    assert (Download.objects.count() + Phase.objects.count(), len(stored_files())) == (1, 1)


def test_labels_that_are_a_download_cannot_become_hidden(import_bundle, organizer):
    downloads = [{"title": "Labels", "file": "labels.json"}]
    phase = import_bundle(phase={"public_labels": True}, downloads=downloads).phases.get()

    assert "holds a phase" in organizer.edit(form_of(phase), public_labels=None).text


def test_another_splits_labels_ask_first_and_a_good_file_of_that_time_is_scored_later(
    organizer, alice, bob, settings
):
    alice.submit(small_submission(2))
    form, other = form_of(Phase.objects.get()), dataset([track("77", [box(1, 1)])], {"77": 1})

    question = organizer.edit(form, labels=results_file(other))
    assert "1 of 1 submission will no longer fit" in consequences(question)
    organizer.confirm(question)
    score_all()
    meanwhile, twin = bob.submit(), bob.submit()
    assert (ranking(), meanwhile["status"]) == ([], "rejected")
    organizer.confirm(organizer.edit(form, labels=results_file(small_truth())))
    score_all()

    assert ranking() == ["bob", "alice"]
    assert leaderboard()["entries"][0]["submitted_at"][:23] == meanwhile["arrived_at"][:23]
    assert bob.read(twin["id"])["status"] == "rejected"
    assert list(settings.FILE_UPLOAD_TEMP_DIR.iterdir()) == []


def test_files_that_wrong_labels_rejected_come_back_only_within_the_limits(import_bundle, alice):
    import_bundle(truth=dataset([], {"77": 1}), phase={"total_limit": 2})
    numbers = [alice.submit(small_submission(n))["id"] for n in (3, 2, 1, 0)]

    import_bundle(phase={"total_limit": 2})
    score_all()

    assert "tried again, within the teams' limits. That concerns 4 files." in last_line()
    assert [alice.read(n)["status"] for n in numbers] == ["scored"] * 2 + ["rejected"] * 2
    assert "used up its limit" in alice.read(numbers[-1])["error"]


@pytest.mark.parametrize(
    ("fields", "sentence"),
    [
        ({"private_sequences": "12", "reveal": "2020-01-01 00:00 UTC"}, "“New” is revealed now"),
        ({"public_labels": "on"}, "Anyone can download the labels of “New”"),
    ],
)
def test_a_new_phase_can_be_grave_too(challenge, organizer, fields, sentence):
    fields = fields | {"title": "New", "slug": "new", "labels": results_file(small_truth())}

    question = organizer.edit(f"{ADMIN}phase/add/?challenge={challenge.pk}", **fields)

    assert sentence in consequences(question)


def test_a_ranking_that_is_still_private_is_guarded_too(import_bundle, organizer, alice):
    import_bundle(phase={"private_sequences": ["03", "12"]})
    alice.submit()

    question = organizer.edit(form_of(Team.objects.get()), disqualification="Cheated.")

    assert "Leaving: alice." in consequences(question)


def test_nothing_is_final_before_the_switch(import_bundle, organizer, alice, bob):
    phase = import_bundle(phase=PRIVATE).phases.get()
    alice.submit()
    bob.submit()
    preview = "/challenges/mice/phases/test/leaderboard"
    assert organizer.browser.get(f"{preview}.json?preview").json()["final"] is False
    assert ">Final<" not in organizer.browser.get(f"{preview}/?preview").text

    organizer.post(f"{ADMIN}phase/{phase.pk}/rescore/")
    question = organizer.browser.get(f"{ADMIN}phase/{phase.pk}/reveal/")
    organizer.confirm(question)

    assert "not final until that is done" in consequences(question)
    finals = [leaderboard()["final"]]
    while worker.score_next():
        finals.append(leaderboard()["final"])
    assert finals == [False, False, True]


def test_a_first_division_takes_in_the_submissions(import_bundle, organizer, alice):
    challenge = import_bundle(phase={"total_limit": 2})
    alice.submit()

    address = f"{ADMIN}division/add/?challenge={challenge.pk}"
    question = organizer.edit(address, title="Open", slug="open")
    organizer.confirm(question)

    assert "Existing submissions move into the first division" in consequences(question)
    alice.submit(small_submission(0))
    assert [(one["rank"], one["division"]) for one in leaderboard()["entries"]] == [(1, "open")]
    assert alice.upload([]).status_code == 429


@pytest.mark.parametrize(
    ("grant", "cause"),
    [
        ({"closes": "2099-06-02 00:00 UTC"}, "The reveal on 1 Jun 2099, 00:00 UTC closes"),
        ({"closes": "2099-04-01 00:00 UTC"}, "after the phase&#x27;s own"),
        ({}, "Give extra submissions, a later deadline, or both"),
        ({"extra_submissions": 2}, "has no limit on submissions"),
        ({"closes": "2099-05-02 00:00 UTC", "revealed": True}, "is revealed"),
    ],
)
def test_a_grant_that_gives_nothing_is_refused(import_bundle, organizer, alice, grant, cause):
    dates = {"closes": "2099-05-01 00:00 UTC", "reveal": "2099-06-01 00:00 UTC"}
    phase = import_bundle(phase=PRIVATE | dates).phases.get()
    alice.submit()
    Phase.objects.update(revealed=grant.get("revealed", False))

    address = f"{ADMIN}grant/add/?phase={phase.pk}"
    assert cause in organizer.edit(address, team=Team.objects.get().pk, **grant).text
    assert not phase.grants.exists()


def test_an_earlier_reveal_cuts_a_granted_deadline_and_says_so(import_bundle, organizer, alice):
    phase = import_bundle(phase={**PRIVATE, "closes": "2099-05-01 00:00 UTC"}).phases.get()
    alice.submit()
    grant = {"team": Team.objects.get().pk, "closes": "2099-05-20 00:00 UTC"}
    organizer.edit(f"{ADMIN}grant/add/?phase={phase.pk}", **grant)

    question = organizer.edit(form_of(phase), reveal="2099-05-10 00:00 UTC")
    organizer.confirm(question)

    assert "deadline of the team alice in “Test” becomes 10 May 2099" in consequences(question)
    assert "20 May" not in alice.browser.get("/challenges/mice/phases/test/submit/").text


@pytest.mark.parametrize("model", [Challenge, Phase])
def test_deleting_takes_the_submissions_along_after_asking(
    stored_files, import_bundle, person, alice, model, django_capture_on_commit_callbacks
):
    organizer = person("olga")
    import_bundle(divisions=[{"slug": "a", "title": "A"}]).organizers.add(organizer.user)
    alice.submit()

    question = organizer.edit(form_of(model.objects.get()).replace("change", "delete"))
    assert "cannot be undone. 1 submission and all scores are lost." in consequences(question)
    assert ranking() == ["alice"]
    with django_capture_on_commit_callbacks(execute=True):
        organizer.confirm(question)

    assert (model.objects.count(), Submission.objects.count(), stored_files()) == (0, 0, [])
