import re

import pytest
from django.core.management import CommandError, call_command
from django.test import Client

from sischallenge.accounts.models import Token, User
from sischallenge.accounts.tokens import login_path
from sischallenge.challenges.models import Submission
from tests.sischallenge.people import ranking


def accepted(secret):
    headers = {"Authorization": f"Bearer {secret}"}
    return Client().get("/api/v1/submissions/0", headers=headers).status_code != 401


def test_a_token_is_shown_once_stored_hashed_and_revocable(alice, bob):
    page = alice.browser.post("/accounts/tokens/", {"name": "cluster"}, follow=True).text
    secret = re.search(r"sis_[\w-]+", page)[0]
    revoke = f"/accounts/tokens/{Token.objects.get(name='cluster').pk}/revoke/"

    assert secret not in alice.browser.get("/accounts/tokens/").text
    assert secret not in str(list(Token.objects.values()))
    assert bob.browser.post(revoke).status_code == 404
    assert accepted(secret)
    alice.browser.post(revoke)
    assert not accepted(secret)


def test_create_token_makes_a_user_only_when_told_to(db, capsys):
    with pytest.raises(CommandError, match="--create-user"):
        call_command("create_token", "robot")
    call_command("create_token", "robot", "--create-user")

    assert accepted(capsys.readouterr().out.removesuffix("\n"))


def test_a_login_link_works_once(organizer):
    organizer.user.last_login = None
    organizer.user.save()
    link = login_path(organizer.user)

    assert Client().get(link, follow=True).request["PATH_INFO"] == "/admin/"
    assert Client().get(link).status_code == 403


def test_migrations_match_the_models(db, capsys):
    call_command("makemigrations", "--check", "--dry-run")

    assert "No changes" in capsys.readouterr().out


def test_ones_own_data_can_be_downloaded(challenge, alice, bob):
    outcome = alice.submit(method="Mine")
    bob.submit(method="Not mine")

    data = alice.browser.get("/accounts/data.json").json()

    [submission] = data["submissions"]
    assert (data["account"]["email"], data["teams"][0]["team__name"]) == (
        "alice@example.org",
        "alice",
    )
    assert (submission["method"], submission["scores"]) == ("Mine", outcome["scores"])
    assert alice.browser.get(submission["file"]).getvalue().startswith(b"[")


def delete(who, name=None):
    return who.browser.post("/accounts/data/", {"username": name or who.user.username}, follow=True)


def test_deleting_an_account_removes_a_team_of_one_and_spares_a_shared_one(
    challenge, alice, bob, person, django_capture_on_commit_callbacks
):
    alone = person("alone")
    file = Submission.objects.get(pk=alone.submit()["id"]).file
    alice.submit()
    bob.join(alice)
    assert "not your username" in delete(alone, "alice").text

    with django_capture_on_commit_callbacks(execute=True):
        delete(alone)
        delete(alice)

    assert list(User.objects.values_list("username", flat=True)) == ["bob"]
    assert not file.storage.exists(file.name)
    assert alone.api.get("/api/v1/me").status_code == 401
    assert ranking() == [f"Team {Submission.objects.get().team_id} of mice"]


def test_the_only_organizer_cannot_delete_their_account(organizer):
    assert "only organizer of Mice" in delete(organizer).text
