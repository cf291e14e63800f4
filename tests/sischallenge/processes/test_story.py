"""A whole challenge in a browser. The only shell command makes the first organizer."""

import csv
import re
import zipfile
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

import evaluator
from tests.services import eventually
from tests.sischallenge.processes.browsing import (
    PASSWORD,
    assert_accessible,
    choose_file,
    confirm,
    open_tab,
    press,
    sign_in,
    sign_up,
)
from tests.support import as_json, small_submission, small_truth

pytestmark = pytest.mark.full

PERFECT = small_truth()["annotations"]
GOOD_IN_PUBLIC = as_json(PERFECT[:2])
GOOD_IN_ALL = as_json(small_submission()[:1] + PERFECT[1:])


def follow(page, name):
    page.locator("main").get_by_role("link", name=name, exact=True).click()


def set_labels(page, labels):
    file = {"name": "labels.json", "mimeType": "application/json", "buffer": as_json(labels)}
    page.get_by_label("Ground truth").set_input_files(file)


def upload(page, content, button="Upload and score"):
    open_tab(page, "Submit")
    choose_file(page, content)
    page.get_by_label("Division").select_option("events-only")
    press(page, button)


def test_from_the_call_for_entries_to_the_archive(site, mailbox, new_page, tmp_path):
    site.serve()
    site.environment["DJANGO_SUPERUSER_PASSWORD"] = PASSWORD
    site.command(
        "createsuperuser", "--no-input", "--username", "olga", "--email", "olga@example.org"
    )
    olga, alice, bob, carol = (new_page(timezone_id="Asia/Tokyo") for _ in range(4))

    # Create
    olga.goto("/admin/")
    assert_accessible(olga)
    sign_in(olga, "olga")
    confirm(olga, mailbox, "olga")
    olga.goto("/admin/")
    follow(olga, "New challenge")
    olga.get_by_label("Title").fill("Mice")
    olga.get_by_label("Terms").fill("Use no test data.")
    olga.get_by_label("Approval").check()
    press(olga, "Save")
    dashboard = olga.url
    follow(olga, "Add a phase")
    olga.get_by_label("Title").fill("Test")
    set_labels(olga, small_truth())
    olga.get_by_label("Closes").fill("2099-05-23 23:59:59 AoE")
    olga.get_by_label("Total limit").fill("2")
    olga.get_by_label("Private sequences").fill("12")
    press(olga, "Save")
    expect(olga.get_by_text("3 tracks and 8 masks in sequences 03, 12")).to_be_visible()
    olga.locator("main").get_by_role("row", name="Divisions").get_by_role(
        "link", name="Add"
    ).last.click()
    olga.get_by_label("Title").fill("Events only")
    press(olga, "Save")
    assert alice.goto("/challenges/mice/").status == 404
    olga.goto(dashboard)
    follow(olga, "Settings")
    olga.get_by_label("Draft").uncheck()
    press(olga, "Save")
    expect(olga.locator("#consequences")).to_have_text("The draft “Mice” becomes public.")
    press(olga, "Confirm")

    # Join and invite
    for page, name in ((alice, "alice"), (carol, "carol")):
        page.goto("/challenges/mice/")
        sign_up(page, name)
        confirm(page, mailbox, name)
        open_tab(page, "Team")
        assert_accessible(page)
        page.get_by_label("Team name").fill(f"Team {name}")
        page.get_by_label("I accept the terms").check()
        press(page, "Create team")
    assert_accessible(alice)
    bob.goto(alice.locator("#invitation").inner_text())
    sign_up(bob, "bob")
    confirm(bob, mailbox, "bob")
    bob.get_by_label("I accept the terms").check()
    press(bob, "Join team")
    open_tab(bob, "Submit")
    expect(bob.get_by_text("waiting for the organizers")).to_be_visible()
    olga.goto(dashboard)
    follow(olga, "2 awaiting admission")
    olga.locator("#action-toggle").check()
    olga.get_by_label("Action:").select_option("admit")
    press(olga, "Run")

    # Submit, and hit the limit
    for page, content, button, status in (
        (alice, GOOD_IN_PUBLIC, "Check only", "Valid"),
        (alice, b"[", "Upload and score", "Rejected"),
        (alice, GOOD_IN_PUBLIC, "Upload and score", "Scored"),
        (bob, as_json(small_submission(3)), "Upload and score", "Scored"),
        (carol, GOOD_IN_ALL, "Upload and score", "Scored"),
    ):
        upload(page, content, button)
        expect(page.locator("#status")).to_have_text(status)
        assert_accessible(page)
    upload(alice, b"[]")
    expect(alice.get_by_role("alert")).to_contain_text("used all its submissions")
    expect(alice.locator("#quota")).to_contain_text("0 left")
    expect(alice.locator("main")).to_contain_text("23 May 2099, 23:59 AoE")
    expect(alice.locator("main")).to_contain_text("Your time: 24 May 2099, 20:59")
    for tab in ("Submit", "Overview", "Submissions", "Leaderboard"):
        open_tab(alice, tab)
        assert_accessible(alice)
    teams = alice.locator("tbody th")
    expect(teams).to_contain_text(["Team alice", "Team carol"])

    # Pass the deadline, and correct the labels
    olga.goto(dashboard)
    follow(olga, "Test")
    olga.get_by_label("Closes").fill((datetime.now(UTC) - timedelta(seconds=2)).isoformat())
    set_labels(olga, small_truth() | {"annotations": PERFECT[:2] + small_submission()[2:]})
    open_tab(carol, "Submit")
    press(olga, "Save")
    expect(olga.locator("#consequences")).to_contain_text("That concerns 3 scored submissions.")
    olga.get_by_role("button", name="Confirm").dblclick()
    olga.wait_for_url(dashboard)
    choose_file(carol, b"[]")
    carol.get_by_label("Division").select_option("events-only")
    press(carol, "Upload and score")
    expect(carol.get_by_role("alert")).to_contain_text("This phase closed")
    eventually(lambda: "Scoring again" not in olga.request.get(dashboard).text())

    # Reveal and export
    olga.goto(dashboard)
    follow(olga, "Reveal")
    press(olga, "Confirm")
    open_tab(alice, "Leaderboard")
    expect(alice.get_by_role("heading", name="Test leaderboard Final")).to_be_visible()
    with alice.expect_download() as download:
        follow(alice, "CSV")
    rows = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    with olga.expect_download() as download:
        press(olga, "Export the bundle")
    labels = zipfile.ZipFile(download.value.path()).read("labels/test/labels.json")
    expected = {"Team alice": GOOD_IN_PUBLIC, "Team carol": GOOD_IN_ALL}
    hota = {
        team: evaluator.evaluate(labels, file).combined["HOTA"] for team, file in expected.items()
    }
    assert labels != as_json(small_truth())
    assert [(row["team"], float(row["HOTA"])) for row in rows] == sorted(
        hota.items(), key=lambda one: -one[1]
    )
    olga.goto(dashboard)
    expect(olga.locator("main")).to_contain_text(
        re.compile("Exported.*Revealed.*Changed phase.*Admitted", re.S)
    )

    # Reports and verification
    olga.get_by_role("row", name="Questions").get_by_role("link", name="Add").click()
    olga.get_by_label("Title").fill("Report")
    olga.get_by_label("Kind").select_option("pdf")
    olga.get_by_label("Required").check()
    olga.get_by_label("Public").check()
    press(olga, "Save")
    olga.goto(dashboard)
    follow(olga, "Test")
    olga.get_by_label("Reports due").fill("2099-06-01 12:00 UTC")
    press(olga, "Save")
    press(olga, "Confirm")
    follow(olga, "Verification")
    verification = olga.url
    press(olga, "Remind those who owe answers")
    expect(olga.get_by_text("Reminded 3 of 3 people")).to_be_visible()
    follow(alice, "Team alice")
    follow(alice, "Fact sheet")
    assert_accessible(alice)
    report = {"name": "report.pdf", "mimeType": "application/pdf", "buffer": b"%PDF-1.4"}
    alice.get_by_label("Report").set_input_files(report)
    press(alice, "Save")
    case = olga.get_by_role("row", name="Team alice")
    case.get_by_role("link", name="Upload").click()
    olga.get_by_label("Results file").set_input_files(
        report | {"name": "a.json", "buffer": GOOD_IN_PUBLIC}
    )
    press(olga, "Score your run")
    claimed = f"{100 * hota['Team alice']:.2f}"
    olga.wait_for_url(verification)
    eventually(lambda: olga.request.get(verification).text().count(claimed) == 2)
    olga.goto(verification)
    expect(case).to_contain_text("Nothing")
    case.get_by_role("button", name="Accept").click()
    follow(olga, "Back to the dashboard")
    for address in ("/", "/accounts/tokens/", "/accounts/data/"):
        alice.goto(address)
        assert_accessible(alice)

    # The archive outlives the server
    with olga.expect_download() as download:
        press(olga, "Download the archive")
    zipfile.ZipFile(download.value.path()).extractall(tmp_path / "archive")
    alice.goto("about:blank")
    site.server.stop()
    alice.goto((tmp_path / "archive/index.html").as_uri())
    open_tab(alice, "Leaderboard")
    expect(alice.get_by_role("row", name="Team alice")).to_contain_text("Verified")
    assert alice.evaluate("[...document.images].every((image) => image.naturalWidth)")
    alice.get_by_role("link", name="Sequences").first.click()
    expect(alice.locator("tbody th")).to_have_text(["03", "12"])


def test_a_forgotten_password_is_reset_by_mail(site, mailbox, new_page):
    site.serve()
    first, second = new_page(), new_page()
    first.goto("/")
    sign_up(first, "alice")
    confirm(first, mailbox, "alice")

    second.goto("/accounts/login/")
    second.get_by_role("link", name="Forgot your password?").click()
    second.get_by_label("Email").fill("alice@example.org")
    press(second, "Reset My Password")
    second.goto(mailbox.link_for("alice@example.org", "password/reset"))
    second.get_by_label("New Password:").fill("another walk by the river")
    second.get_by_label("New Password (again)").fill("another walk by the river")
    press(second, "Change Password")
    second.goto("/accounts/login/")
    sign_in(second, "alice", "another walk by the river")

    expect(second.get_by_role("button", name="Sign out")).to_be_visible()


def test_github_login_is_offered_when_configured(site):
    site.environment |= {"SIS_GITHUB_CLIENT_ID": "our-id", "SIS_GITHUB_SECRET": "our-secret"}
    site.serve()

    assert "/accounts/github/login/" in site.http.get("/accounts/login/").text
    token = {"csrfmiddlewaretoken": site.http.cookies["csrftoken"]}
    target = site.http.post("/accounts/github/login/", data=token).headers["Location"]
    assert target.startswith("https://github.com/login/oauth/authorize?client_id=our-id")
