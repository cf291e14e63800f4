import pytest

from sischallenge.challenges.domain.access import quota
from sischallenge.challenges.models import SpentUpload, Team
from tests.sischallenge.people import SUBMIT, TEAM_PAGE, at, ranking
from tests.support import small_submission


def test_teammates_share_submissions_and_quota(import_bundle, alice, bob):
    import_bundle(phase={"total_limit": 1})
    alice.create_team("Mousers")
    bob.join(alice)

    number = bob.submit()["id"]

    assert (ranking(), alice.read(number)["status"]) == (["Mousers"], "scored")
    assert alice.upload([]).status_code == 429


def test_one_team_per_person_one_name_per_team_and_a_size_limit(import_bundle, alice, bob, person):
    import_bundle(max_team_size=2)
    alice.create_team("Mousers")

    assert "Another team has this name" in bob.create_team(" mousers ").text
    bob.create_team("Others")
    person("erin").join(bob)
    assert "already in the team Others" in bob.join(alice).text
    person("carol").join(alice)
    assert "This team is full" in person("dave").join(alice).text


def test_an_old_invitation_stops_working(challenge, alice, bob):
    alice.create_team("Mousers")
    old = alice.invitation()

    alice.browser.post(TEAM_PAGE + "new-link/")

    page = bob.browser.get(old)
    assert (page.status_code, "Ask the team for its present one" in page.text) == (404, True)


def test_leaving_does_not_refill_the_quota_and_ends_access(import_bundle, alice, bob, person):
    import_bundle(phase={"total_limit": 1})
    number = alice.submit()["id"]
    link = alice.invitation()
    bob.join(alice)

    bob.leave()

    assert bob.api.get(f"/api/v1/submissions/{number}").status_code == 404
    assert bob.browser.post(link).status_code == 404
    assert bob.upload([]).status_code == 429
    bob.leave()
    carol = person("carol")
    carol.create_team("Fresh")
    bob.join(carol)
    assert carol.upload([]).status_code == 429


def test_a_team_that_all_have_left_is_off_the_open_leaderboard_and_frees_its_name(challenge, alice):
    alice.submit()

    alice.leave()
    alice.submit(small_submission(2))

    assert ranking() == ["alice"]
    assert Team.objects.count() == 2


def test_each_member_accepts_the_terms(import_bundle, alice, bob, person):
    early = person("early")
    import_bundle()
    early.submit()
    import_bundle(terms="Use no test data.")

    assert "Create or join a team" in alice.upload().json()["detail"]
    assert "Use no test data" in alice.create_team("Mousers").text
    assert alice.upload().status_code == 403
    alice.create_team("Mousers", accept="on")
    bob.join(alice)
    assert (alice.upload().status_code, bob.upload().status_code) == (202, 403)
    assert "Accept the terms" in early.upload([]).json()["detail"]
    early.browser.post(TEAM_PAGE, {"accept": "on"})
    assert early.upload([]).status_code == 202


def test_a_team_submits_only_once_admitted(
    import_bundle, organizer, alice, mailoutbox, django_capture_on_commit_callbacks
):
    import_bundle(approval=True)
    assert alice.upload().status_code == 403

    with django_capture_on_commit_callbacks(execute=True):
        alice.create_team("Mousers")
        assert "waiting for the organizers" in alice.upload().json()["detail"]
        admit = {"action": "admit", "_selected_action": Team.objects.get().pk}
        organizer.browser.post("/admin/challenges/team/", admit)

    assert alice.upload().status_code == 202
    assert [mail.to for mail in mailoutbox] == [["olga@example.org"], ["alice@example.org"]]


def test_a_check_makes_no_team(challenge, alice, bob):
    number = alice.submit(check_only=True)["id"]

    assert (Team.objects.count(), bob.api.get(f"/api/v1/submissions/{number}").status_code) == (
        0,
        404,
    )
    assert "This file is valid" in alice.browser.get(f"/submissions/{number}/").text
    alice.create_team("Mousers")
    bob.join(alice)
    assert bob.read(number)["status"] == "valid"


@pytest.mark.parametrize("username", ["ann@lab.example", "Anonymous"])
def test_a_team_of_one_gets_a_fit_name_which_submit_shows(challenge, person, username):
    user = person(username)
    name = {"Anonymous": f"Team {user.user.pk}"}.get(username, "ann")

    assert f"shown as <b>{name}</b>" in user.browser.get(SUBMIT).text
    user.submit()

    assert ranking() == [name]


def test_members_rename_a_team_until_its_phase_has_ended(import_bundle, alice, bob):
    def rename(name):
        return alice.browser.post(TEAM_PAGE + "rename/", {"name": name}, follow=True).text

    import_bundle(phase={"closes": "2099-01-01 00:00 UTC"})
    alice.submit()
    bob.create_team("Taken")

    assert "Another team has this name" in rename("taken")
    assert "for anonymous teams" in rename("ANONYMOUS")
    rename("Mousers")
    import_bundle(phase={"closes": "2020-01-01 00:00 UTC"})
    assert "Only organizers can rename it" in rename("Winners")
    assert ranking() == ["Mousers"]


def test_a_team_of_one_joins_with_its_submissions_and_all_know_the_cost(
    import_bundle, alice, bob, mailoutbox, django_capture_on_commit_callbacks
):
    phases = [
        {"slug": "test", "title": "Test", "ground_truth": "labels.json", "total_limit": 3},
        {"slug": "past", "ground_truth": "labels.json"},
    ]
    import_bundle(phases=phases)
    alice.create_team("Mousers")
    alice.submit(small_submission(2))
    best = bob.submit(small_submission(0), anonymous=True)["id"]
    bob.submit(small_submission(1))
    bob.submit(phase="past")
    import_bundle(phases=[phases[0], phases[1] | {"closes": "2020-01-01 00:00 UTC"}])
    cost = "Test: from 2 left to 0 in all."

    assert cost in bob.browser.get(alice.invitation()).text
    with django_capture_on_commit_callbacks(execute=True):
        bob.join(alice)

    assert (ranking(), ranking("past")) == (["Anonymous"], ["bob"])
    assert alice.read(best)["on_leaderboard"]
    assert [(mail.to, cost in mail.body) for mail in mailoutbox] == [(["alice@example.org"], True)]
    for page in (SUBMIT, TEAM_PAGE):
        assert "counts 2 uploads from before a member joined" in alice.browser.get(page).text


def test_brought_uploads_stay_charged_to_those_who_shared_them_and_to_no_outsider(
    import_bundle, alice, bob, person
):
    import_bundle(phase={"total_limit": 1})
    carol, dave = person("carol"), person("dave")
    bob.submit()
    alice.create_team("Mousers")
    for leaver, member in ((carol, bob), (dave, alice)):
        leaver.join(member)
        leaver.leave()

    bob.join(alice)

    assert [who.upload([]).status_code for who in (alice, carol, dave)] == [429, 429, 202]


def test_a_joiner_keeps_access_to_an_entry_of_a_closed_phase(import_bundle, alice, bob):
    import_bundle()
    number = bob.submit()["id"]
    alice.create_team("Mousers")
    import_bundle(phase={"closes": "2020-01-01 00:00 UTC"})

    bob.join(alice)

    assert bob.change(number, method="Final").json()["on_leaderboard"]
    assert alice.change(number, method="Not hers").status_code == 404


def test_a_superuser_deletes_a_user_as_the_user_would(challenge, alice, person):
    alice.submit()
    root = person("root", is_staff=True, is_superuser=True)

    root.browser.post(f"/admin/accounts/user/{alice.user.pk}/delete/", {"post": "yes"})

    assert ranking() == []


def test_ones_own_invitation_says_so(challenge, alice):
    alice.create_team("Mousers")

    for page in (alice.browser.get(alice.invitation()), alice.join(alice)):
        assert "You are a member of this team" in page.text
        assert "Leave it first" not in page.text


def test_a_new_account_at_the_same_address_has_no_more_quota(import_bundle, alice, person):
    import_bundle(phase={"total_limit": 2, "closes": "2099-01-01 00:00 UTC"})
    alice.submit()
    alice.browser.post("/accounts/data/", {"username": "alice"})
    again = person("Alice")

    assert [again.upload(small_submission(n)).status_code for n in (0, 2)] == [202, 429]
    assert "alice" not in str(list(SpentUpload.objects.values())).lower()
    quota.forget_ended_phases()
    assert SpentUpload.objects.count() == 1
    with at("2099-01-02 00:00"):
        quota.forget_ended_phases()
    assert SpentUpload.objects.count() == 0


def test_a_deleted_users_name_leaves_a_numbered_team_too(challenge, alice, bob, person):
    person("carol").create_team("alice")
    alice.submit()
    bob.join(alice)
    assert ranking() == ["alice (2)"]

    alice.browser.post("/accounts/data/", {"username": "alice"})

    assert "alice" not in ranking()[0]


def test_a_leaver_still_gets_their_own_scores_and_files(challenge, alice, bob):
    alice.create_team("Mousers")
    bob.join(alice)
    outcome, others = bob.submit(), alice.submit(small_submission(2))
    bob.leave()

    [submission] = bob.browser.get("/accounts/data.json").json()["submissions"]

    assert submission["scores"] == outcome["scores"]
    assert bob.browser.get(submission["file"]).status_code == 200
    assert bob.browser.get(f"/submissions/{others['id']}/file/").status_code == 404


def test_a_check_does_not_stand_in_the_way_of_an_invitation(challenge, alice, bob):
    alice.create_team("Mousers")
    bob.submit(check_only=True)

    bob.join(alice)
    bob.submit()

    assert ranking() == ["Mousers"]
