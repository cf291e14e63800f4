import subprocess
import sys

import pytest

from tests.services import eventually
from tests.sites import Site
from tests.support import ROOT

pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("venv")
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    return folder / "bin"


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_the_demo_outside_the_checkout(programs, tmp_path, source):
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        subprocess.run([sys.executable, "-m", "build", "-o", tmp_path, ROOT], check=True)
        [package] = tmp_path.glob("*.whl")
    pip = [programs / "python", "-m", "pip", "--quiet"]
    subprocess.run([*pip, "uninstall", "--yes", "sis-challenge"], check=True)
    subprocess.run([*pip, "install", "-c", ROOT / "constraints.txt", package], check=True)

    with Site(tmp_path, programs) as site:
        site.serve("demo")

        eventually(lambda: len(site.entries("demo/phases/test")) == 5)
        assert "Simulated team A" in site.http.get("/challenges/demo/").text
        assert site.http.get("/static/sischallenge/base.css").is_success
