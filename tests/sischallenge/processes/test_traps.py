"""What a new participant runs into, in a browser."""

import pytest
from playwright.sync_api import expect

from tests.sischallenge.processes.browsing import (
    assert_accessible,
    choose_file,
    open_tab,
    press,
    sign_in,
    sign_up,
)
from tests.support import as_json, small_submission

pytestmark = pytest.mark.full

RESULTS = as_json(small_submission())


@pytest.fixture
def page(site, new_page):
    """At the Submit form, after reading it as a visitor."""
    site.import_bundle(phase={"total_limit": 5})
    site.serve()
    page = new_page()
    page.goto("/challenges/mice/phases/test/submit/")
    expect(page.get_by_text("What to upload")).to_be_visible()
    sign_up(page, "ann@lab.example", "ann@lab.example")
    return page


def test_details_and_anonymity_last_from_a_rejection_through_a_check_to_an_entry(site, page):
    description = "\n".join(["x" * 99] * 20) + "x"
    expect(page.locator("#shown-as")).to_contain_text("shown as ann.")
    choose_file(page, b"[")
    page.get_by_label("Method name").fill("Mine")
    page.get_by_label("Keep my team anonymous").check()
    page.get_by_text("Description and links").click()
    page.get_by_label("Description").fill(description)
    page.get_by_label("Link to the code").fill("no link")
    page.get_by_text("Description and links").click()

    press(page, "Upload and score")
    expect(page.get_by_role("alert")).to_contain_text("Link to the code: Enter a valid URL.")
    page.get_by_label("Link to the code").fill("example.org/code")
    press(page, "Upload and score")
    page.get_by_role("link", name="Upload a corrected file").click()

    expect(page.get_by_label("Keep my team anonymous")).to_be_checked()
    expect(page.get_by_label("Description")).to_have_value(description)
    choose_file(page, RESULTS)
    press(page, "Check only")
    page.get_by_role("button", name="Submit it for scoring").dblclick()
    expect(page.locator("#status")).to_have_text("Scored")
    assert [one["team"] for one in site.entries()] == ["Anonymous"]

    page.get_by_role("link", name="Edit details").click()
    page.get_by_label("Keep my team anonymous").uncheck()
    press(page, "Save")
    open_tab(page, "Team")
    page.get_by_label("Team name").fill("Mousers")
    press(page, "Rename")
    assert_accessible(page)
    [entry] = site.entries()
    assert (entry["team"], entry["method"], entry["description"]) == (
        "Mousers",
        "Mine",
        description,
    )
    page.goto(page.locator("#invitation").inner_text())
    expect(page.get_by_text("You are a member of this team")).to_be_visible()
    page.goto("/challenges/mice/join/gone/")
    expect(page.get_by_text("This invitation no longer works")).to_be_visible()


def test_an_expired_sign_in_says_what_was_lost_and_leads_back(site, page):
    choose_file(page, RESULTS)
    page.context.clear_cookies(name="sessionid")
    press(page, "Upload and score")
    expect(page.get_by_role("alert")).to_contain_text("expired, so nothing was uploaded")
    with page.context.expect_page() as opened:
        page.get_by_role("alert").get_by_role("link", name="Sign in").click()
    sign_in(opened.value, "ann@lab.example")
    expect(opened.value.locator("#upload")).to_be_visible()
    press(page, "Upload and score")  # with the file still chosen
    expect(page.locator("#status")).to_have_text("Scored")

    address, other_tab = page.url, opened.value
    other_tab.goto(address + "edit/")
    page.context.clear_cookies(name="sessionid")
    press(page, "Withdraw")
    expect(page.get_by_text("what you sent was not saved")).to_be_visible()
    page.locator("main").get_by_role("link", name="Sign in").click()
    sign_in(page, "ann@lab.example")
    expect(page).to_have_url(address)
    assert len(site.entries()) == 1

    press(other_tab, "Save")
    expect(other_tab.get_by_text("This form is out of date")).to_be_visible()
    other_tab.get_by_role("link", name="Open the page again").click()
    expect(other_tab).to_have_url(address + "edit/")
