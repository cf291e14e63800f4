import pytest
from playwright.sync_api import expect, sync_playwright

from tests.services import Mailbox, Postgres, Redis, program
from tests.sites import Site


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path) as site:
        yield site


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as postgres:
        yield postgres


@pytest.fixture
def redis():
    with Redis() as redis:
        yield redis


@pytest.fixture
def mailbox(site):
    with Mailbox() as mailbox:
        site.environment["EMAIL_URL"] = mailbox.url
        yield mailbox


@pytest.fixture(params=["sqlite", "postgres"])
def site_on_each_database(request, site):
    if request.param == "postgres":
        site.environment["DATABASE_URL"] = request.getfixturevalue("postgres").new_database()
    return site


@pytest.fixture
def new_page(site):
    """Opens a page in a browser of its own. Script errors and foreign requests fail the test."""
    faults = []

    def note_policy_violation(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def open_page(**options):
        page = browser.new_context(base_url=site.url, **options).new_page()
        page.on("pageerror", faults.append)
        page.on("console", note_policy_violation)
        own = site.url, "file:"
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        return page

    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"))
        yield open_page
        browser.close()
    assert faults == []
