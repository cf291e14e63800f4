import io
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support import ROOT

pytestmark = pytest.mark.full


def test_the_readme_leads_from_the_download_to_scored_entries(site, simulated, tmp_path):
    site.import_bundle(truth=(simulated / "val_annotations.json").read_bytes())
    site.serve()
    token, kit = site.token("alice"), tmp_path / "kit"
    download = site.http.get("/challenges/mice/starter-kit.zip")
    zipfile.ZipFile(io.BytesIO(download.content)).extractall(kit)
    (kit / "data").mkdir()
    (kit / "data/top").symlink_to(simulated / "top")
    commands = re.findall(r"```sh\n(.*?)```", (kit / "README.md").read_text(), re.DOTALL)
    checks = "python -c 'import django' && exit 1\npython -m baseline run emilmed data || true\n"

    result = subprocess.run(
        ["bash", "-ec", "".join(commands) + checks],
        cwd=kit,
        input=token["Authorization"].removeprefix("Bearer "),
        env=os.environ
        | {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "PIP_CONSTRAINT": str(ROOT / "constraints.txt"),
            "XDG_CONFIG_HOME": str(tmp_path),
        },
        capture_output=True,
        text=True,
    )

    assert result.returncode == 0, result.stderr
    assert result.stdout.count("scored") == 2
    [entry] = site.entries()
    assert (entry["team"], entry["method"]) == ("alice", "classic")
    assert entry["scores"]["HOTA"] > 0.4
    assert re.search(
        r"extra models and yolo.*\n.* -m pip install .*torch.*ultralytics", result.stderr
    )
