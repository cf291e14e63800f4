import pytest

from sischallenge.challenges.models import Challenge, Phase
from tests.sischallenge.people import leaderboard, results_file, score_all
from tests.support import small_truth

ADMIN = "/admin/challenges/"
PHASE = {"title": "Test", "slug": "test", "feedback": "rates"}


def test_staff_create_a_challenge_that_takes_submissions(person, alice):
    staff = person("staff", is_staff=True)

    staff.browser.post(ADMIN + "challenge/add/", {"title": "Mice", "slug": "mice"})
    fields = {**PHASE, "challenge": Challenge.objects.get().pk, "closes": "2099-05-23 23:59 AoE"}
    staff.browser.post(ADMIN + "phase/add/", {**fields, "labels": results_file(small_truth())})

    assert alice.submit()["status"] == "scored"
    page = staff.browser.get(f"{ADMIN}phase/{Phase.objects.get().pk}/change/").text
    assert "2099-05-23 23:59:00-12:00" in page
    assert "<td>03</td><td>3</td><td>20 × 30</td><td>2</td><td>5</td>" in page  # noqa: RUF001


def test_bad_labels_are_refused_on_upload_and_the_old_ones_stay(challenge, organizer, alice):
    address = f"{ADMIN}phase/{challenge.phases.get().pk}/change/"

    page = organizer.browser.post(address, {**PHASE, "labels": results_file(b"[]")})

    assert "Ground truth is a JSON object" in page.text
    assert alice.submit()["status"] == "scored"


def test_a_new_protocol_scores_everything_again(challenge, organizer, alice):
    alice.submit()

    fields = {"title": "Mice", "slug": "mice", "protocol": "mousesis-2025"}
    organizer.browser.post(f"{ADMIN}challenge/{challenge.pk}/change/", fields)
    phase_page = organizer.browser.get(f"{ADMIN}phase/{challenge.phases.get().pk}/change/")
    score_all()

    assert "0 of 1 done" in phase_page.text
    assert leaderboard()["protocol"] == "mousesis-2025"


@pytest.mark.parametrize("model", ["challenge", "phase", "submission", "team"])
def test_organizers_see_only_their_own_challenges(import_bundle, organizer, alice, model):
    import_bundle(slug="rats")
    alice.submit()
    alice.submit(challenge="rats")

    [own] = organizer.browser.get(f"{ADMIN}{model}/").context["cl"].result_list
    other = type(own).objects.exclude(pk=own.pk).get()

    assert organizer.browser.get(f"{ADMIN}{model}/{own.pk}/change/").status_code == 200
    assert organizer.browser.get(f"{ADMIN}{model}/{other.pk}/change/").status_code == 302


def test_a_phase_cannot_be_added_to_anothers_challenge(import_bundle, organizer):
    rats = import_bundle(slug="rats")

    fields = {**PHASE, "slug": "new", "challenge": rats.pk, "labels": results_file(small_truth())}
    organizer.browser.post(ADMIN + "phase/add/", fields)

    assert rats.phases.count() == 1


def test_participants_are_kept_out(alice, client):
    assert alice.browser.get("/admin/", follow=True).status_code == 403
    assert client.get("/admin/", follow=True).request["PATH_INFO"] == "/accounts/login/"
