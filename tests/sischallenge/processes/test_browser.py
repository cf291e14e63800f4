import shutil

import pytest
from playwright.sync_api import expect

from tests.sischallenge.processes.browsing import choose_file, open_tab, sign_up, upload
from tests.sites import write_bundle
from tests.support import as_json, as_zip, reference_data, small_submission

pytestmark = pytest.mark.full


def test_real_tracker_results_go_from_a_browser_to_the_leaderboard(site, redis, new_page):
    kitti = reference_data() / "kitti-mots"
    bundle = write_bundle(site.folder / "bundle", phase={"ground_truth": "gt"}, title="KITTI MOTS")
    shutil.copytree(kitti / "gt", bundle / "gt")
    results = as_zip(
        {f"track_rcnn/{f.name}": f.read_bytes() for f in (kitti / "track_rcnn").iterdir()}
    )
    site.environment["REDIS_URL"] = redis.url
    site.command("import_challenge", bundle)
    site.serve()
    page = new_page()

    page.goto("/")
    page.get_by_role("link", name="KITTI MOTS").click()
    sign_up(page, "tester")
    upload(page, results, "track_rcnn.zip")
    expect(page.locator("#status")).to_have_text("Queued")
    page.evaluate("window.notReloaded = true")
    site.celery("worker")

    expect(page.locator("#status")).to_have_text("Scored")
    assert page.evaluate("window.notReloaded")
    classes = page.get_by_role("region", name="Scores by class")
    assert classes.locator("thead th").nth(1).inner_text() == "HOTA"
    assert classes.locator("td:first-of-type").all_inner_texts() == [
        "72.26",
        "42.11",
        "57.18",
        "64.55",
    ]
    open_tab(page, "Leaderboard")
    expect(page.get_by_role("row", name="tester")).to_contain_text("57.18")


def test_progress_a_broken_connection_and_a_rejection_on_a_phone(site, new_page):
    site.import_bundle()
    site.serve()
    page = new_page(viewport={"width": 360, "height": 740})
    page.goto("/challenges/mice/")
    sign_up(page, "tester")
    open_tab(page, "Submit")
    choose_file(page, as_json(small_submission())[:-1] + b" " * 2**20)

    page.context.set_offline(True)
    page.get_by_role("button", name="Upload and score").click()
    expect(page.get_by_role("alert")).to_contain_text("connection broke")
    page.context.set_offline(False)
    slow = {"offline": False, "latency": 0, "downloadThroughput": -1, "uploadThroughput": 2**19}
    page.context.new_cdp_session(page).send("Network.emulateNetworkConditions", slow)
    page.get_by_role("button", name="Upload and score").click()

    expect(page.locator("progress[value^='0.']")).to_be_visible()
    expect(page.locator("#status")).to_have_text("Rejected")
    expect(page.get_by_role("listitem")).to_contain_text("the JSON is truncated")
    for tab in ("Overview", "Leaderboard", "Submit", "Submissions"):
        open_tab(page, tab)
        page.wait_for_load_state()
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_api_docs_render_on_a_site_that_serve_has_just_set_up(site, new_page):
    shutil.rmtree(site.folder / "data")
    site.serve()
    page = new_page()

    page.goto("/api/v1/docs")

    expect(page.get_by_text("Create Submission")).to_be_visible()
