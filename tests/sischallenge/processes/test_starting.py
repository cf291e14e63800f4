"""What a site makes of its settings as it starts."""

import json
import re
import subprocess
import sys
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.services import program
from tests.support import ROOT

pytestmark = pytest.mark.full

PASSWORD = "12/hun#te?r@2[x"


def run(site, *line, **settings):
    options = {"env": site.environment | settings, "cwd": site.folder, "timeout": 60}
    return subprocess.run([sys.executable, *line], capture_output=True, text=True, **options)


def read(site, expression, **settings):
    code = f"from sischallenge.settings import *; import kombu; print({expression})"
    return run(site, "-c", code, **settings).stdout.strip()


@pytest.mark.parametrize("written", [PASSWORD, quote(PASSWORD, safe="")])
def test_a_password_may_hold_punctuation(site, written):
    found = read(
        site,
        "MAILERS['default']['OPTIONS']['password'], DATABASES['default']['PASSWORD'], "
        "kombu.Connection(REDIS_URL).password, DATABASES['default']['OPTIONS']['application_name']",
        EMAIL_URL=f"smtp+ssl://me@example.org:{written}@localhost:465",
        DATABASE_URL=f"postgres://sis:{written}@localhost/sis?application_name=a@b",
        REDIS_URL=f"redis://:{written}@localhost:6379/0",
    )

    assert found.split() == [PASSWORD] * 3 + ["a@b"]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("EMAIL_URL", "smtp+tls://me:hunter"),
        ("EMAIL_URL", "hunter:2@localhost"),
        ("DATABASE_URL", "//sis:hunter@localhost/sis"),
        ("DATABASE_URL", "postgres://sis:hunter/sis"),
        ("REDIS_URL", "redis://:hunter/0"),
        ("SIS_PROXIES", "hunter"),
    ],
)
def test_what_cannot_be_read_is_named_and_not_quoted(site, name, value):
    done = run(site, "-m", "sischallenge", "serve", **{name: value})

    [line] = (done.stdout + done.stderr).splitlines()
    assert (done.returncode, line.split()[0], "hunter" in line) == (1, name, False)


def test_serve_refuses_what_cannot_work_before_it_touches_the_database(blank_site):
    wrong = {
        "SIS_BASE_URL": "example.org",
        "SIS_HSTS": "yes",
        "EMAIL_URL": "smtp+tls://me:hunter@localhost:465",
        "SIS_LEASE_SECONDS": "0",
        "SIS_PROXIES": "-1",
        "SIS_GITHUB_CLIENT_ID": "our-id",
    }
    port = str(blank_site.port)
    done = run(blank_site, "-m", "sischallenge", "serve", "--port", port, **wrong)

    assert done.returncode == 1
    assert set(re.findall(r"\(sis\.E\d+\) (\w+)", done.stderr)) == set(wrong)
    assert "smtp+ssl://" in done.stderr
    assert "hunter" not in done.stderr
    assert not (blank_site.folder / "data/db.sqlite3").exists()


@pytest.mark.parametrize(
    ("asked", "covered"),
    [("", "False False"), ("subdomains", "True False"), ("preload", "True True")],
)
def test_hsts_goes_only_as_far_as_asked(site, asked, covered):
    settings = {"SIS_BASE_URL": "https://example.org", "SIS_HSTS": asked}

    assert read(site, "SECURE_HSTS_INCLUDE_SUBDOMAINS, SECURE_HSTS_PRELOAD", **settings) == covered


def test_a_public_site_starts_with_warnings_and_tells_organizers(site, new_page):
    site.environment["SIS_BASE_URL"] = "http://challenge.invalid"
    site.import_bundle()
    make = "User.objects.create_superuser('demo-organizer')"
    code = f"from sischallenge.accounts.tokens import *; print(login_path({make}))"
    link = site.command("shell", "--verbosity", 0, "--command", code).strip()

    warnings = site.serve().output()
    assert all(text in warnings for text in ("not https", "no mail server", "demo's superuser"))
    page = new_page()
    page.goto(link)
    page.goto("/admin/challenges/challenge/1/dashboard/")
    expect(page.get_by_text("addresses are unverified")).to_be_visible()
    page.get_by_role("link", name="Admit each team yourself").click()
    expect(page.locator(":target")).to_have_attribute("name", "approval")


def test_compose_gives_the_proxy_ipv6():
    values = dict.fromkeys(["SIS_BASE_URL", "SIS_SECRET_KEY", "POSTGRES_PASSWORD"], "x")
    line = [program("docker-compose"), "config", "--format", "json"]
    config = json.loads(subprocess.check_output(line, cwd=ROOT, env=values))

    networks = config["services"]["proxy"]["networks"]
    assert any(config["networks"][name].get("enable_ipv6") for name in networks)
    assert networks.keys() >= config["services"]["web"]["networks"].keys()
