import re

import pytest
from django.core.management import CommandError, call_command
from django.test import Client

from sischallenge.accounts.models import User

PASSWORD = "a long walk by the river"
WAITING = "/accounts/confirm-email/"


def sign_up(username, email):
    browser = Client()
    fields = {"username": username, "email": email, "password1": PASSWORD, "password2": PASSWORD}
    return browser, browser.post("/accounts/signup/", fields, follow=True)


def test_a_sign_up_with_a_taken_address_looks_the_same_and_changes_nothing(alice, settings):
    settings.ACCOUNT_EMAIL_VERIFICATION = "mandatory"
    _, fresh = sign_up("carol", "carol@example.org")
    browser, taken = sign_up("other", "alice@example.org")

    def plain(page):
        return re.sub(r'\w+@example.org|value="[\w-]{20,}"', "", page.text)

    assert plain(taken) == plain(fresh)
    for visitor in (browser, Client()):
        page = visitor.post(WAITING, {"email": "mine@example.org"}, follow=True)
        assert "Nothing was changed or sent" in page.text
    assert not User.objects.filter(email="mine@example.org").exists()


@pytest.mark.parametrize(
    ("host", "has_server", "warns"),
    [("example.org", False, True), ("example.org", True, False), ("localhost", False, False)],
)
def test_only_a_public_site_without_mail_warns_organizers(
    challenge, organizer, settings, host, has_server, warns
):
    settings.IS_PUBLIC, settings.HAS_MAIL_SERVER = host not in settings.LOCAL_HOSTS, has_server

    page = organizer.browser.get(f"/admin/challenges/challenge/{challenge.pk}/dashboard/")

    assert ("addresses are unverified" in page.text) == warns


def test_a_reset_link_is_for_a_known_user_even_one_who_never_signed_in(db, capsys):
    with pytest.raises(CommandError, match="no active user"):
        call_command("reset_link", "robot")
    User.objects.create_user("robot")
    call_command("reset_link", "robot")

    browser = Client()
    form = browser.get(capsys.readouterr().out.strip())["Location"]
    browser.post(form, {"password1": PASSWORD, "password2": PASSWORD})

    assert Client().login(username="robot", password=PASSWORD)
