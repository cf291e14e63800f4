import re

import pytest
from django.core.management import CommandError, call_command
from django.test import Client

from sischallenge.accounts.models import Token
from sischallenge.accounts.tokens import login_path


def accepted(secret):
    headers = {"Authorization": f"Bearer {secret}"}
    return Client().get("/api/v1/submissions/0", headers=headers).status_code != 401


def test_a_token_is_shown_once_stored_hashed_and_revocable(alice, bob):
    page = alice.browser.post("/accounts/tokens/", {"name": "cluster"}).text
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
