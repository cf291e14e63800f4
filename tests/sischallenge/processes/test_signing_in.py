"""Accounts with no mail server, with one that fails, and through GitHub."""

import pytest
from playwright.sync_api import expect

from tests.sischallenge.processes.browsing import PASSWORD, assert_accessible, confirm, sign_up
from tests.stand_ins import GitHub, MoodyMailbox

pytestmark = pytest.mark.full


def press(page, name):
    page.get_by_role("main").get_by_role("button", name=name).click()


def shows(page, text):
    expect(page.get_by_role("main")).to_contain_text(text)


def send(page, address, button):
    page.locator("input[name=email][type=email]").fill(address)
    press(page, button)


def sign_in(page, login, password=PASSWORD):
    page.context.clear_cookies()
    page.goto("/accounts/login/")
    page.locator("[name=login]").fill(login)
    page.locator("[name=password]").fill(password)
    press(page, "Sign In")


def is_signed_in(page, username):
    expect(page.get_by_role("banner")).to_contain_text(username)


def notice(page):
    return page.get_by_role("status")


def change_settings(site, text):
    (site.folder / "changed.py").write_text(f"from sischallenge.settings import *\n{text}\n")
    site.environment |= {"DJANGO_SETTINGS_MODULE": "changed", "PYTHONPATH": str(site.folder)}


def test_a_site_without_mail_claims_none_and_later_locks_nobody_out(site, new_page):
    site.serve()
    site.environment["DJANGO_SUPERUSER_PASSWORD"] = PASSWORD
    site.command("createsuperuser", "--no-input", "--username", "root", "--email", "")
    page = new_page()
    for name in ("bob", "alice"):
        page.context.clear_cookies()
        page.goto("/")
        sign_up(page, name)
        is_signed_in(page, name)

    page.goto("/accounts/email/")
    send(page, "bob@example.org", "Change Email")
    shows(page, "already registered")
    send(page, "typo@example.org", "Change Email")
    expect(notice(page)).to_have_text(["Your address is now typo@example.org."])
    shows(page, "Your address is typo@example.org.")
    assert site.query("SELECT email FROM accounts_user ORDER BY id")[-1] == ("typo@example.org",)

    page.context.clear_cookies()
    page.goto("/accounts/password/reset/")
    shows(page, "Ask its operator for a reset link")
    link = site.command("reset_link", "Alice").strip()
    page.goto(link)
    for field in ("password1", "password2"):
        page.locator(f"[name={field}]").fill("another long walk")
    press(page, "Change Password")
    page.goto(link)
    shows(page, "Bad Token")
    sign_in(page, "typo@example.org", "another long walk")
    is_signed_in(page, "alice")

    site.server.stop()
    with MoodyMailbox() as mailbox:
        site.environment["EMAIL_URL"] = mailbox.url
        site.serve()
        page.goto("/accounts/email/")
        send(page, "typo2@example.org", "Change Email")
        expect(notice(page)).to_have_text(["Confirmation email sent to typo2@example.org."])
        assert ("typo2@example.org",) in site.query("SELECT email FROM accounts_user")

        sign_in(page, "root")
        is_signed_in(page, "root")
        sign_in(page, "bob")
        confirm(page, mailbox, "bob")
        is_signed_in(page, "bob")


def test_pages_say_what_became_of_each_mail(site, new_page):
    change_settings(site, "MAILERS['default'].get('OPTIONS', {})['timeout'] = 2")
    with MoodyMailbox() as mailbox:
        site.environment["EMAIL_URL"] = mailbox.url
        site.serve()
        page = new_page()
        page.goto("/")

        mailbox.mood = "hangs"
        sign_up(page, "alice")
        expect(notice(page)).to_contain_text("to alice@example.org could not be sent")
        shows(page, "no need to sign up again")
        assert_accessible(page)
        mailbox.mood = "refuses"
        sign_in(page, "alice")
        expect(notice(page)).to_contain_text("could not be sent")
        for address in ("alice@example.org", "nobody@example.org"):
            page.goto("/accounts/password/reset/")
            send(page, address, "Reset My Password")
            expect(notice(page)).to_contain_text(f"to {address} could not be sent")
            assert "We have sent" not in page.content()

        mailbox.mood = "accepts"
        sign_in(page, "alice")
        expect(notice(page)).to_have_text("Confirmation email sent to alice@example.org.")
        press(page, "Send the link")
        expect(notice(page)).to_contain_text("No new e-mail was sent")
        assert len(mailbox.messages) == 1

        send(page, "Right@example.org", "Send the link")
        page.goto(mailbox.link_for("alice@example.org", "confirm-email"))
        shows(page, "expired or is invalid")
        confirm(page, mailbox, "right")
        is_signed_in(page, "alice")

        mailbox.mood = "refuses"
        page.goto("/accounts/email/")
        send(page, "next@example.org", "Change Email")
        expect(notice(page)).to_contain_text("could not be sent")
        mailbox.mood = "accepts"
        for outcome in ("Confirmation email sent", "No new e-mail was sent"):
            press(page, "Re-send Verification")
            expect(notice(page)).to_contain_text(outcome)
        assert site.query("SELECT email FROM accounts_user") == [("right@example.org",)]


def test_github_login_to_its_end(site, mailbox, new_page):
    with GitHub() as github:
        change_settings(site, f"SOCIALACCOUNT_PROVIDERS['github']['GITHUB_URL'] = '{github.url}'")
        site.environment |= {"SIS_GITHUB_CLIENT_ID": "our-id", "SIS_GITHUB_SECRET": "our-secret"}
        site.environment["no_proxy"] = "127.0.0.1"
        site.serve()
        page = new_page().context.new_page()  # this one may leave the site

        for _ in ("signs up", "comes back"):
            page.context.clear_cookies()
            page.goto("/accounts/login/")
            page.get_by_role("link", name="GitHub").click()
            press(page, "Continue")
            is_signed_in(page, "octocat")

    assert site.query("SELECT email FROM accounts_user") == [("cat@example.org",)]
    assert mailbox.messages == []
