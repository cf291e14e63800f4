from sischallenge.challenges.models import Team
from tests.sischallenge.people import TEAM_PAGE, ranking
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
    assert "already in the team Others" in bob.join(alice).text
    person("carol").join(alice)
    assert "This team is full" in person("dave").join(alice).text


def test_an_old_invitation_stops_working(challenge, alice, bob):
    alice.create_team("Mousers")
    old = alice.invitation()

    alice.browser.post(TEAM_PAGE + "new-link/")

    assert bob.browser.post(old).status_code == 404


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


def test_a_team_that_all_have_left_is_off_the_open_leaderboard(challenge, alice):
    alice.submit()

    alice.leave()
    alice.submit(small_submission(2))

    assert ranking() == ["alice (2)"]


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


def test_a_check_does_not_stand_in_the_way_of_an_invitation(challenge, alice, bob):
    alice.create_team("Mousers")
    bob.submit(check_only=True)

    bob.join(alice)
    bob.submit()

    assert ranking() == ["Mousers"]
