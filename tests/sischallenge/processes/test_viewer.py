"""The frame viewer in Chromium: on the site, and from a file with no network."""

import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.services import program
from tests.sischallenge.processes.browsing import assert_accessible, open_tab, sign_up, upload
from tests.support import WIDTH, as_json, box, frames_zip, small_submission, small_truth, track

pytestmark = pytest.mark.full

RESULTS = as_json(
    [*small_submission(), track("03", [None, box(0, 12, 20, 4), None], instance_id=9)]
)
RED, BLUE = (pytest.approx(rgb, abs=4) for rgb in ([255, 84, 73], [0, 0, 255]))


def colour_at(page, x, y):
    script = """(canvas, [x, y]) => [...canvas.getContext("2d")
        .getImageData(Math.round(x * canvas.width), Math.round(y * canvas.width), 1, 1).data]"""
    return page.locator("canvas").first.evaluate(script, [x / WIDTH, y / WIDTH])[:3]


def use_the_viewer(page):
    position, caption = page.locator("[name=position]"), page.locator("figcaption").first
    expect(position).to_have_text("Frame 0 of 2")
    assert colour_at(page, 28, 2) == BLUE
    assert colour_at(page, 2.5, 1)[0] > 100  # the white top edge of the first animal

    page.keyboard.press("n")
    expect(caption).to_have_text("Track 9 is false.")
    assert colour_at(page, 15.5, 19) != BLUE
    page.keyboard.press("n")
    expect(caption).to_have_text("Object 3 is missed.")
    assert colour_at(page, 8.5, 5) == RED
    page.keyboard.press("ArrowLeft")
    expect(position).to_have_text("Frame 1 of 2")

    page.get_by_role("row", name="False 03").get_by_role("link").first.click()
    expect(caption).to_have_text("Track 9 is false.")
    page.get_by_role("button", name="Play").click()
    expect(position).to_have_text("Frame 2 of 2")


@pytest.fixture(scope="module")
def site(shared_site):
    shared_site.serve()
    return shared_site


def diagnose(site, page, slug, results, frames="frames.zip", **challenge):
    """Enters a new challenge as a new user, both named `slug`, and opens the diagnosis."""
    phase = {"public_labels": True, "frames": frames}
    site.import_bundle(slug=slug, phase=phase, files={"frames.zip": frames_zip()}, **challenge)
    page.goto(f"/challenges/{slug}/")
    sign_up(page, slug)
    upload(page, results)
    page.get_by_role("link", name="See why").click()


def test_on_the_site(site, new_page):
    page = new_page()
    diagnose(site, page, "desktop", RESULTS)

    use_the_viewer(page)

    assert_accessible(page)
    open_tab(page, "Leaderboard")
    page.get_by_role("link", name="Sequences").click()
    expect(page.locator(".opened tbody th")).to_have_text(["03", "12"])
    assert_accessible(page)


def test_on_a_phone_and_after_a_failed_load(site, new_page):
    page = new_page(viewport={"width": 360, "height": 700})
    first, *others = small_submission()
    masks = first["segmentations"]
    halves = [
        first | {"instance_id": 7, "segmentations": [*masks[:2], None]},
        first | {"instance_id": 8, "segmentations": [None, None, masks[2]]},
    ]
    diagnose(site, page, "phone", as_json([*halves, *others]))
    position, caption = page.locator("[name=position]"), page.locator("figcaption")

    page.get_by_label("Step through").select_option("switch")
    page.get_by_role("button", name="Next error").click()
    expect(caption).to_have_text("Object 1 switches: track 7 lost it, and track 8 took it.")
    assert caption.evaluate("(one) => one.scrollHeight <= one.clientHeight")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.get_by_role("button", name="\N{MINUS SIGN}1 frame").click()
    expect(page).to_have_url(re.compile("#sequence=03&frame=1$"))
    page.reload()
    expect(position).to_have_text("Frame 1 of 2")
    page.get_by_label("Kind of error").select_option("miss")
    expect(page.locator("tr[data-kind]:visible")).to_have_count(1)
    timeline = page.locator("[data-timeline]").first
    size = timeline.bounding_box()
    timeline.click(position={"x": size["width"] * 0.9, "y": size["height"] * 0.35})
    expect(position).to_have_text("Frame 2 of 2")

    page.get_by_label("Sequence", exact=True).select_option("12")
    expect(position).to_have_text(re.compile("Frame 0 of"))
    option = page.locator("[name=sequence] option").first
    masks_url, pictures_url = (option.get_attribute(f"data-{x}") for x in ("masks", "pictures"))
    page.route(f"**{masks_url.strip()}", lambda route: route.abort(), times=1)
    page.route(f"**{pictures_url}", lambda route: route.fulfill(status=500))
    page.get_by_label("Sequence", exact=True).select_option("03")
    expect(page.locator(".trouble")).to_contain_text("Sequence 03 could not be loaded.")
    assert colour_at(page, 28, 2) == [0, 0, 0]
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".trouble")).to_contain_text("The pictures could not be loaded.")
    expect(position).to_have_text("Frame 0 of 2")

    open_tab(page, "Leaderboard")
    page.get_by_role("link", name="Sequences").click()
    expect(page.locator(".opened tbody th")).to_have_count(2)
    score = page.locator(".entries > tbody > tr > td.number").first.bounding_box()
    assert score["x"] + score["width"] <= 360


def test_from_a_file_with_no_network(tmp_path):
    files = {"truth.json": as_json(small_truth()), "a.json": RESULTS}
    for name, content in (files | {"frames.zip": frames_zip()}).items():
        (tmp_path / name).write_bytes(content)
    words = ["truth.json", "a.json", "--report", "report.html", "--frames", "frames.zip"]
    subprocess.run([sys.executable, "-m", "evaluator", *words], check=True, cwd=tmp_path)

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"))
        page = browser.new_context(offline=True).new_page()
        page.goto((tmp_path / "report.html").as_uri())

        use_the_viewer(page)

        assert page.evaluate("[...document.images].every((image) => image.naturalWidth)")


def test_the_score_slider_drops_unsure_tracks(site, new_page):
    page = new_page()
    false = track("03", [box(0, 12, 20, 4), None, None], instance_id=9, score=0.3)
    results = as_json([*(one | {"score": 0.6} for one in small_submission()), false])
    diagnose(site, page, "slider", results, frames="", protocol="youtube-vis")
    caption, slider = page.locator("figcaption"), page.get_by_label("Least score")

    expect(caption).to_have_text("Track 9 is false.")
    slider.fill("0.5")
    expect(caption).to_have_text("No error in this frame.")
    slider.fill("0.7")
    expect(caption).to_have_text("Object 1 is missed. Object 2 is missed.")
    assert colour_at(page, 2.5, 1) == RED
    assert_accessible(page)
