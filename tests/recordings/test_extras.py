import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow


@pytest.fixture
def without(tmp_path):
    """Runs Python as if a module were not installed."""

    def python(module, *words):
        (tmp_path / f"{module}.py").write_text(f"raise ModuleNotFoundError(name={module!r})")
        options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path)}}
        return subprocess.run([sys.executable, *words], capture_output=True, text=True, **options)

    return python


@pytest.mark.parametrize("package", ["recordings", "baseline"])
@pytest.mark.parametrize("module", ["cv2", "h5py"])
def test_a_light_kit_gets_the_command_that_completes_it(without, package, module):
    done = without(module, "-m", package, "--help")

    assert done.returncode == 1
    assert done.stderr.startswith("This needs the extra baselines.")
    assert "-m pip install" in done.stderr


def test_a_program_can_catch_the_missing_module(without):
    assert "ModuleNotFoundError" in without("cv2", "-c", "import recordings").stderr


def test_only_camera_files_need_faery(without, tmp_path):
    (tmp_path / "a.raw").write_text("% evt 3.0\n")
    (tmp_path / "a.csv").write_text("x,y,t,p\n1,1,5,1\n")
    program = (
        "from recordings.cli import main\n"
        "print(*[main(['convert', one, 'a.h5', '--size=32x32']) for one in ('a.raw', 'a.csv')])"
    )

    done = without("faery", "-c", program)

    assert done.stderr.startswith("This needs the extra cameras.")
    assert done.stdout.splitlines()[-1] == "1 0"
