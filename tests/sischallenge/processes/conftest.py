import pytest
from playwright.sync_api import expect, sync_playwright

from tests.services import PATIENCE, Mailbox, Postgres, Redis, program
from tests.sites import Site


@pytest.fixture(scope="session")
def migrated(tmp_path_factory):
    """An SQLite file with every table and no data."""
    with Site(tmp_path_factory.mktemp("migrated")) as site:
        site.command("migrate")
    return site.folder / "data/db.sqlite3"


@pytest.fixture
def blank_site(tmp_path):
    """Nothing has run on it, so it has no database."""
    with Site(tmp_path) as site:
        yield site


@pytest.fixture
def site(blank_site, migrated):
    return blank_site.start_from(migrated)


@pytest.fixture(scope="module")
def shared_site(tmp_path_factory, migrated):
    with Site(tmp_path_factory.mktemp("shared")) as site:
        yield site.start_from(migrated)


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    """Its new databases are migrated already. Those from `template0` are blank."""
    with Postgres() as postgres:
        folder = tmp_path_factory.mktemp("template")
        with Site(folder, DATABASE_URL=postgres.url("template1")) as site:
            site.command("migrate")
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
        page.set_default_timeout(1000 * PATIENCE)
        page.on("pageerror", faults.append)
        page.on("console", note_policy_violation)
        own = site.url, "file:"
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        return page

    expect.set_options(timeout=1000 * PATIENCE)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"))
        yield open_page
        browser.close()
    assert faults == []
