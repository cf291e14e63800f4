"""The package as users install it, outside the checkout."""

import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.services import eventually
from tests.sischallenge.processes.browsing import choose_file, open_tab, press, sign_up
from tests.sites import Site
from tests.support import ROOT

pytestmark = pytest.mark.full

PHASE = "demo/phases/test"


def pip_install(*arguments, python=sys.executable):
    line = [sys.executable, "-m", "pip", "--python", python, "install", "--quiet", "--no-compile"]
    subprocess.run([*line, "-c", ROOT / "constraints.txt", *arguments], check=True)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Serves the demo, with no data folder named."""
    folder = tmp_path_factory.mktemp("installed")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "venv"], check=True)
    subprocess.run([sys.executable, "-m", "build", "-o", folder, ROOT], check=True)
    pip_install(*folder.glob("*.whl"), python=folder / "venv/bin/python")
    with Site(folder, folder / "venv/bin") as site:
        del site.environment["SIS_DATA_DIR"]
        site.environment["PYTHONDONTWRITEBYTECODE"] = ""  # pip has compiled nothing
        site.serve("demo")
        yield site


def test_a_copy_from_git_serves_pages(tmp_path):
    pip_install("--no-deps", "--target", tmp_path / "copy", f"git+{ROOT.as_uri()}")

    with Site(tmp_path, tmp_path / "copy/bin", PYTHONPATH=str(tmp_path / "copy")) as site:
        site.serve()

        assert site.http.get("/static/sischallenge/base.css").is_success


def test_the_demo_scores_its_simulated_entries_and_the_sample_file(site):
    output = site.server.output()

    eventually(lambda: len(site.entries(PHASE)) == 5)
    assert all("Simulated" in entry["team"] for entry in site.entries(PHASE))
    board = f"/api/v1/challenges/{PHASE}/leaderboard"
    [reference] = eventually(lambda: site.http.get(board).json()["references"])
    assert (reference["team"], reference["scores"]["HOTA"] > 0.4) == ("classic", True)
    assert site.http.get("/static/sischallenge/base.css").is_success
    link = re.search(r"valid once: (.*)", output)[1]
    assert site.http.get(link, follow_redirects=True).url.path == "/admin/"
    assert (site.folder / "sis-demo/db.sqlite3").exists()
    assert not (site.folder / "sis-data").exists()
    site.environment["SIS_DATA_DIR"] = str(site.folder / "sis-demo")
    sample = Path(re.search(r"try uploading: (.*)", output)[1]).read_bytes()
    token = site.token("alice")
    assert site.outcome(token, site.upload(token, sample, PHASE))["status"] == "scored"

    site.server.stop(signal.SIGINT)
    site.serve("demo")
    assert len(site.entries(PHASE)) == 6


def test_a_visitor_who_follows_the_demo_sees_the_viewer(site, new_page):
    page = new_page()
    page.goto("/challenges/demo/")
    with page.expect_download() as download:
        page.get_by_role("link", name="A sample submission").click()
    sign_up(page, "visitor")

    open_tab(page, "Submit")
    choose_file(page, download.value.path().read_bytes())
    page.get_by_label("Division").select_option("events-only")
    press(page, "Upload and score")
    with page.expect_response("**/pictures") as pictures:
        page.get_by_role("link", name="See why").click()

    expect(page.locator("#viewer canvas")).to_be_visible()
    assert len(page.request.get(pictures.value.url).body()) > 100_000
