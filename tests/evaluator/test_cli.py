import csv
import json
import os
import shutil
import subprocess
import sys

import pytest

from evaluator import limits
from evaluator.metrics import identity
from tests.support import (
    CONFORMANCE,
    ROOT,
    TYPICAL,
    as_json,
    as_zip,
    assert_same_scores,
    box,
    dataset,
    mots_line,
    mousesis_text,
    track,
)

FILES = [str(TYPICAL / "annotations.json"), str(TYPICAL / "final_results.json")]
EXPECTED = json.loads((TYPICAL / "expected.json").read_text())


@pytest.mark.parametrize("command", [["-m", "evaluator"], ["manage.py", "evaluate"]])
def test_both_commands_score_with_no_database(command, tmp_path, monkeypatch):
    monkeypatch.setenv("SIS_DATA_DIR", str(tmp_path / "data"))

    def process(*arguments):
        line = [sys.executable, *command, *arguments]
        return subprocess.run(line, cwd=ROOT, capture_output=True, text=True)

    scored = process(*FILES, "--json")
    assert scored.returncode == 0
    report = json.loads(scored.stdout)
    assert " ".join(report) == "protocol revision combined pooled sequences classes warnings"
    assert_same_scores(report, EXPECTED["standard"])
    assert not (tmp_path / "data").exists()

    refused = process(FILES[0], "missing.json", "--protocol=standard")  # nothing new to compile
    assert (refused.returncode, refused.stdout) == (1, "")
    assert refused.stderr == "missing.json: No such file or directory.\n"
    assert process(FILES[0]).returncode == 2


def test_the_table_ends_with_the_toolkits_figures_unless_a_protocol_is_named(run):
    _, output, _ = run(*FILES)

    hota = f"{100 * EXPECTED['standard']['combined']['HOTA']:.2f}"
    assert output.startswith("Protocol: standard")
    assert ["combined", hota] in [line.split()[:2] for line in output.splitlines()]
    assert "mousesis-2025" in output.splitlines()[-1]
    assert output.endswith("HOTA 46.32, MOTA 41.54, IDF1 56.49\n")
    assert "mousesis-2025" not in run(*FILES, "--protocol", "standard")[1]


def test_empty_masks_that_only_the_toolkit_counts_do_not_stop_the_score(run, tmp_path):
    truth = dataset([track("a", [box(1, 1)] * 2, mousesis_text, id=1)], {"a": 2})
    padding = [track("a", [box(0, 0, 0, 0)] * 2)] * limits.MASKS_PER_FRAME
    (tmp_path / "truth.json").write_bytes(as_json(truth))
    (tmp_path / "a.json").write_bytes(as_json([track("a", [box(1, 1)] * 2), *padding]))

    status, output, _ = run(tmp_path / "truth.json", tmp_path / "a.json")

    assert status == 0
    assert "MouseSIS figures: refused" in output
    assert ["combined", "100.00"] in [line.split()[:2] for line in output.splitlines()]


def test_sequences_can_be_chosen_in_any_spelling(run):
    report = json.loads(run(*FILES, "--sequences", "3", "--json")[1])

    assert list(report["sequences"]) == ["03"]
    assert report["combined"] == pytest.approx(EXPECTED["standard"]["sequences"]["03"])


@pytest.mark.parametrize("protocol", ["standard", "mousesis-2025"])
@pytest.mark.parametrize("case", ["image-borders", "ties-and-gaps"])
def test_cross_check_passes(run, case, protocol):
    files = CONFORMANCE / case / "annotations.json", CONFORMANCE / case / "final_results.json"

    status, output, errors = run(*files, "--cross-check", "--json", "--protocol", protocol)

    assert (status, json.loads(output)["protocol"]) == (0, protocol)
    assert "Cross-check passed" in errors


def test_cross_check_passes_on_mots_with_ignore_regions_and_an_empty_sequence(run, tmp_path):
    truth = mots_line(3, 1, 2, box(1, 1)) + mots_line(3, 10000, 10, box(10, 10))
    result = mots_line(3, 1, 2, box(1, 2)) + mots_line(3, 2, 2, box(10, 11))
    (tmp_path / "gt.zip").write_bytes(as_zip({"a.txt": truth, "b.txt": ""}))
    (tmp_path / "a.txt").write_text(result)

    status, _, errors = run(tmp_path / "gt.zip", tmp_path / "a.txt", "--cross-check")

    assert status == 0
    assert "Cross-check passed" in errors


def test_cross_check_fails_on_a_difference(run, monkeypatch):
    monkeypatch.setattr(identity, "THRESHOLD", 0.7)

    status, output, errors = run(*FILES, "--cross-check")

    assert (status, output) == (1, "")
    assert "mouse, combined: IDF1 is" in errors


def test_several_submissions_give_one_table_and_a_csv(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(FILES[1], "=run.json")
    shutil.copy(FILES[0], "perfect.json")
    (tmp_path / "broken.json").write_text("[")

    status, output, errors = run(
        FILES[0], "=run.json", "broken.json", "perfect.json", "--csv", "t.csv"
    )

    assert status == 1
    assert errors.splitlines()[-1].startswith("broken.json: ")
    assert [line.split()[:2] for line in output.splitlines()[4:6]] == [
        ["perfect.json", "100.00"],
        ["=run.json", f"{100 * EXPECTED['standard']['combined']['HOTA']:.2f}"],
    ]
    perfect, other = csv.DictReader((tmp_path / "t.csv").read_text().splitlines())
    assert (perfect["HOTA"], other.pop("submission"), other.pop("protocol")) == (
        "1.0",
        "'=run.json",
        "standard",
    )
    assert {name: float(value) for name, value in other.items()} == pytest.approx(
        EXPECTED["standard"]["combined"]
    )
    assert list(json.loads(run(*FILES, "perfect.json", "--json")[1])) == [FILES[1], "perfect.json"]


def test_csv_cannot_overwrite_a_submission(run):
    with pytest.raises(SystemExit, match="2"):
        run(*FILES, "--csv", "results.json")


@pytest.mark.slow
def test_the_first_run_says_that_it_compiles_and_needs_no_writable_folder(tmp_path):
    """A file in place of each cache folder blocks it for root too."""
    package = shutil.copytree(
        ROOT / "evaluator", tmp_path / "evaluator", ignore=shutil.ignore_patterns("__pycache__")
    )
    for folder in {path.parent for path in package.rglob("*.py")}:
        (folder / "__pycache__").touch()
    (tmp_path / "blocked").touch()

    def process(home):
        environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path / home)}
        line = [sys.executable, "-m", "evaluator", *FILES, "--json"]
        done = subprocess.run(line, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert_same_scores(json.loads(done.stdout), EXPECTED["standard"])
        return done.stderr

    assert process("blocked").startswith("Compiling")
    assert process("home").startswith("Compiling")
    assert process("home") == ""
