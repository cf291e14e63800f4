import pytest

from sischallenge.challenges.domain.scoring import worker
from sischallenge.challenges.models import AuditEvent, Challenge, Phase, Result, Team
from tests.sischallenge.people import ADMIN, at, leaderboard, ranking, results_file, score_all
from tests.sites import write_bundle
from tests.support import as_zip, small_submission, small_truth

PHASE = {"title": "Test", "slug": "test", "feedback": "rates"}


def test_staff_create_a_challenge_that_takes_submissions(person, alice):
    staff = person("staff", is_staff=True)

    staff.post(ADMIN + "challenge/add/", {"title": "Mice", "slug": "mice"})
    fields = {**PHASE, "challenge": Challenge.objects.get().pk, "closes": "2099-05-23 23:59 AoE"}
    staff.post(ADMIN + "phase/add/", {**fields, "labels": results_file(small_truth())})

    assert alice.submit()["status"] == "scored"
    page = staff.browser.get(f"{ADMIN}phase/{Phase.objects.get().pk}/change/").text
    assert "2099-05-23 23:59:00-12:00" in page
    assert "<td>03</td><td>3</td><td>20 × 30</td><td>2</td><td>5</td>" in page  # noqa: RUF001


def test_bad_labels_are_refused_on_upload_and_the_old_ones_stay(challenge, organizer, alice):
    address = f"{ADMIN}phase/{challenge.phases.get().pk}/change/"

    page = organizer.post(address, {**PHASE, "labels": results_file(b"[]")})

    assert "Ground truth is a JSON object" in page.text
    assert alice.submit()["status"] == "scored"


def test_a_new_protocol_scores_everything_again(challenge, organizer, alice):
    alice.submit()

    fields = {"title": "Mice", "slug": "mice", "protocol": "mousesis-2025"}
    organizer.post(f"{ADMIN}challenge/{challenge.pk}/change/", fields)
    phase_page = organizer.browser.get(f"{ADMIN}phase/{challenge.phases.get().pk}/change/")
    score_all()

    assert "0 of 1 done" in phase_page.text
    assert leaderboard()["protocol"] == "mousesis-2025"


@pytest.mark.parametrize(
    "model", ["challenge", "phase", "submission", "team", "page", "auditevent"]
)
def test_organizers_see_only_their_own_challenges(import_bundle, organizer, alice, model):
    AuditEvent.objects.all().delete()
    for slug in ("mice", "rats"):
        import_bundle(slug=slug, pages=[{"slug": "faq", "title": "FAQ", "body": "Ask."}])
    alice.submit()
    alice.submit(challenge="rats")

    [own] = organizer.browser.get(f"{ADMIN}{model}/").context["cl"].result_list
    other = type(own).objects.exclude(pk=own.pk).get()

    assert organizer.browser.get(f"{ADMIN}{model}/{own.pk}/change/").status_code == 200
    assert organizer.browser.get(f"{ADMIN}{model}/{other.pk}/change/").status_code == 302


def test_a_phase_cannot_be_added_to_anothers_challenge(import_bundle, organizer):
    rats = import_bundle(slug="rats")

    fields = {**PHASE, "slug": "new", "challenge": rats.pk, "labels": results_file(small_truth())}
    organizer.post(ADMIN + "phase/add/", fields)

    assert rats.phases.count() == 1


def test_participants_are_kept_out(alice, client):
    assert alice.browser.get("/admin/", follow=True).status_code == 403
    assert client.get("/admin/", follow=True).request["PATH_INFO"] == "/accounts/login/"


def log_of(organizer):
    return list(
        AuditEvent.objects.filter(actor=organizer.user.username).values_list("action", flat=True)
    )


def act(organizer, model, action, *numbers):
    return organizer.post(f"{ADMIN}{model}/", {"action": action, "_selected_action": numbers})


def test_a_bundle_can_be_imported_but_not_over_anothers_challenge(person, organizer, tmp_path):
    def upload(who, **options):
        folder = write_bundle(tmp_path / "upload", **options)
        bundle = results_file(as_zip({path.name: path.read_bytes() for path in folder.iterdir()}))
        return who.browser.post(ADMIN + "challenge/import/", {"bundle": bundle}, follow=True).text

    staff = person("staff", is_staff=True)

    assert "not that of a challenge which you organize" in upload(staff, title="Taken over")
    assert "not that of a challenge which you organize" in upload(organizer, slug="new")
    assert "Did you mean" in upload(organizer, titel="Renamed")
    assert "Imported Renamed" in upload(organizer, title="Renamed")
    assert "Imported" in upload(staff, slug="rats")
    assert [one.slug for one in staff.user.organized.all()] == ["rats"]


def test_another_organizer_cannot_act_on_the_challenge(import_bundle, challenge, person):
    stranger = person("stranger")
    import_bundle(slug="rats").organizers.add(stranger.user)
    phase = challenge.phases.get().pk

    for address in (
        f"challenge/{challenge.pk}/export/",
        f"challenge/{challenge.pk}/dashboard/",
        *(f"phase/{phase}/{action}/" for action in ("reveal", "rescore", "reference")),
    ):
        assert stranger.browser.post(ADMIN + address).status_code == 404
    assert (
        stranger.browser.get(ADMIN + "submission/?author__password__startswith=m").status_code
        == 400
    )


def test_organizers_are_added_by_name(challenge, organizer, alice):
    address, fields = f"{ADMIN}challenge/{challenge.pk}/change/", {"title": "Mice", "slug": "mice"}

    assert (
        "no user nobody" in organizer.post(address, {**fields, "other_organizers": "nobody"}).text
    )
    organizer.post(address, {**fields, "other_organizers": "Alice"})

    assert alice.browser.get(f"{ADMIN}challenge/{challenge.pk}/dashboard/").status_code == 200
    assert challenge.organizers.count() == 2
    assert log_of(organizer) == ["Changed challenge “Mice”: other organizers."]


def test_a_grant_gives_one_team_time_and_submissions(import_bundle, organizer, alice, bob):
    import_bundle(phase={"closes": "2025-03-01T23:59:59Z", "daily_limit": 1})
    with at("2025-03-01 12:00"):
        alice.upload(small_submission(0))
    grant = {"team": Team.objects.get().pk, "phase": Phase.objects.get().pk, "extra_submissions": 1}

    with at("2025-03-01 13:00"):
        organizer.post(ADMIN + "grant/add/", {**grant, "closes": "2025-03-02 23:59 UTC"})
        assert [alice.upload(small_submission(n)).status_code for n in (1, 2)] == [202, 429]
    with at("2025-03-02 13:00"):
        assert [alice.upload(small_submission(n)).status_code for n in (2, 3)] == [202, 429]
        assert bob.upload().status_code == 403
    assert log_of(organizer)[0].startswith("Added grant")


def test_a_disqualified_team_is_told_why_and_can_be_reinstated(challenge, organizer, alice):
    alice.submit()
    address = f"{ADMIN}team/{Team.objects.get().pk}/change/"
    fields = {"name": "alice", "admission": "admitted"}

    organizer.post(address, {**fields, "disqualification": "Trained on the test set."})

    assert ranking() == []
    assert "Trained on the test set" in alice.upload([]).json()["detail"]
    assert "cannot be left" in alice.leave().text
    assert "Trained on the test set" in log_of(organizer)[0]
    organizer.post(address, fields)
    assert ranking() == ["alice"]


def test_a_retry_keeps_the_arrival_time(import_bundle, organizer, alice, bob, settings):
    settings.MAX_ATTEMPTS = 0
    failed = alice.submit()
    settings.MAX_ATTEMPTS = 3
    scored = bob.submit()
    import_bundle(phase={"closes": "2020-01-01T00:00:00Z"})

    act(organizer, "submission", "retry", failed["id"], scored["id"])
    score_all()

    assert (failed["status"], ranking()) == ("failed", ["alice", "bob"])
    assert alice.read(failed["id"])["arrived_at"] == failed["arrived_at"]
    assert len(log_of(organizer)) == 1


def test_rescoring_on_the_same_labels_adds_a_result(challenge, organizer, alice):
    before = alice.submit()

    organizer.post(f"{ADMIN}phase/{challenge.phases.get().pk}/rescore/")

    assert (
        "0 of 1 done" in organizer.browser.get(f"{ADMIN}challenge/{challenge.pk}/dashboard/").text
    )
    assert (worker.score_next(), worker.score_next()) == (True, False)
    assert (alice.read(before["id"]), Result.objects.count()) == (before, 2)


def test_choosing_sequences_rescores_on_the_stored_file(challenge, organizer, alice):
    alice.submit()

    organizer.post(
        f"{ADMIN}phase/{challenge.phases.get().pk}/change/", {**PHASE, "sequences": "12"}
    )
    score_all()

    assert leaderboard()["sequences"] == ["12"]


def test_a_reference_entry_is_scored_and_unranked(import_bundle, organizer, alice):
    alice.submit()
    phase = import_bundle(phase={"closes": "2020-01-01T00:00:00Z"}).phases.get()
    address = f"{ADMIN}phase/{phase.pk}/reference/"

    refused = organizer.post(address, {"name": "Alice", "upload": results_file()})
    organizer.post(address, {"name": "Baseline", "upload": results_file(small_truth())})
    score_all()

    assert "A participating team has this name" in refused.text
    [reference], [entry] = leaderboard()["references"], leaderboard()["entries"]
    assert (reference["team"], reference["rank"], reference["scores"]["HOTA"]) == (
        "Baseline",
        None,
        1,
    )
    assert entry["rank"] == 1


def test_the_dashboard_counts_rejections_and_flags_shared_files(challenge, organizer, alice, bob):
    for who in (alice, bob):
        who.submit()
        who.submit([{"video_id": 3, "segmentations": [None] * len(who.user.username) * 2}])
    alice.submit([])

    figures = organizer.browser.get(f"{ADMIN}challenge/{challenge.pk}/dashboard/").context[
        "figures"
    ]

    assert (figures["teams"], figures["scored"], figures["shared"], figures["days"][0][1]) == (
        2,
        3,
        2,
        5,
    )
    assert figures["rejections"] == [
        ("`segmentations` has N entries, but the sequence has N frames", 2)
    ]
    listed = organizer.browser.get(
        f"{ADMIN}submission/?phase__challenge__id__exact={challenge.pk}&flag=shared"
    )
    assert listed.text.count("Same file as another team (") == 2


def test_an_announcement_goes_to_the_page_and_to_each_participant(
    challenge, organizer, alice, bob, person, mailoutbox, django_capture_on_commit_callbacks
):
    person("bystander")
    alice.create_team("Mousers")
    bob.join(alice)
    fields = {
        "challenge": challenge.pk,
        "title": "New\nBcc: x@example.org",
        "body": "*Read* it",
        "send": "on",
    }

    with django_capture_on_commit_callbacks(execute=True):
        organizer.post(ADMIN + "announcement/add/", fields)

    assert sorted(mail.recipients() for mail in mailoutbox) == [
        ["alice@example.org"],
        ["bob@example.org"],
    ]
    assert mailoutbox[0].message()["Subject"] == "[Mice] New Bcc: x@example.org"
    assert "<em>Read</em>" in bob.browser.get("/challenges/mice/news/").text


def test_a_filter_for_a_challenge_without_rows_shows_none(import_bundle, organizer, alice):
    rats = import_bundle(slug="rats")
    rats.organizers.add(organizer.user)
    alice.submit()

    page = organizer.browser.get(f"{ADMIN}team/?challenge__id__exact={rats.pk}")

    assert page.context["cl"].result_count == 0
