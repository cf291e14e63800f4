import io
import os
import re
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

from tests.support import ROOT

pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
def site(shared_site, simulated):
    labels = (simulated / "val_annotations.json").read_bytes()
    shared_site.import_bundle(truth=labels, phase={"public_labels": True})
    shared_site.serve()
    return shared_site


@pytest.fixture
def kit(site, tmp_path):
    download = site.http.get("/challenges/mice/starter-kit.zip")
    zipfile.ZipFile(io.BytesIO(download.content)).extractall(tmp_path / "kit")
    return tmp_path / "kit"


def test_the_readme_leads_from_the_download_to_scored_entries(site, simulated, kit, tmp_path):
    (kit / "data").mkdir()
    (kit / "data/top").symlink_to(simulated / "top")
    readme = (kit / "README.md").read_text()
    create, activate = re.search(r"Linux \| `(.*) && (.*)`", readme).groups()
    first_entry, _, real_entry = re.findall(r"```sh\n(.*?)```", readme, re.DOTALL)
    score = re.search(r"`(python -m evaluator labels.*?)`", readme)[1]
    score = score.replace("RESULTS", "samples/test.json")
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "PIP_CONSTRAINT": str(ROOT / "constraints.txt"),
        "XDG_CONFIG_HOME": str(tmp_path),
    }

    def run(commands, status=0, typed=""):
        line = ["bash", "-ec", f"{activate}\n{commands}"]
        done = subprocess.run(
            line, cwd=kit, env=environment, input=typed, capture_output=True, text=True
        )
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done.stderr if status else done.stdout

    subprocess.run(create.split(), cwd=kit, env=environment, check=True)
    token = site.command("create_token", "alice", "--create-user")
    assert "is scored" in run(first_entry, typed=token)
    assert "combined" in run(score)
    assert int(run("du -s --block-size=MB .venv").split("MB")[0]) < 520
    for package in ("baseline", "recordings"):
        assert "extra baselines" in run(f"python -m {package} --help", 1)

    advice = run(f"{score} --report report.html", 1)
    assert "extra report" in advice
    run(f"{advice.splitlines()[-1]}\n{score} --report report.html")
    assert (kit / "report.html").exists()

    assert "is scored" in run(real_entry)
    [entry] = site.entries()
    assert (entry["team"], entry["method"]) == ("alice", "classic")
    assert entry["scores"]["HOTA"] > 0.4
    advice = run("python -m baseline run emilmed data", 1)
    assert re.search(r"extra models and yolo.*\n.* -m pip install .*torch.*ultralytics", advice)


@pytest.mark.parametrize("platform", ["win_amd64", "macosx_14_0_arm64"])
@pytest.mark.parametrize(
    ("python", "extras"), [("3.14", ["baselines", "report"]), ("3.15", ["report"])]
)
def test_the_kit_has_wheels(kit, tmp_path, platform, python, extras):
    project = tomllib.loads((kit / "pyproject.toml").read_text())["project"]
    optional = (one for extra in extras for one in project["optional-dependencies"][extra])
    pip = [sys.executable, "-m", "pip", "download", "--quiet", "--only-binary=:all:"]
    pip += [f"--python-version={python}", f"--platform={platform}", f"--dest={tmp_path}"]

    subprocess.run([*pip, *project["dependencies"], *optional], check=True)

    assert list(tmp_path.glob("numba-*.whl"))
