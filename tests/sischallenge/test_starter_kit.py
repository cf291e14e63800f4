import io
import json
import re
import tomllib
import zipfile

import pytest
from django.core.management import CommandError, call_command

import evaluator
from tests.baseline.tiny import settings_for
from tests.sischallenge.people import leaderboard, score_all
from tests.support import (
    as_json,
    as_zip,
    box,
    dataset,
    event_labels,
    mots_line,
    png_files,
    small_truth,
    small_videos,
)


def kit_of(client):
    return zipfile.ZipFile(io.BytesIO(client.get("/challenges/mice/starter-kit.zip").getvalue()))


def test_the_kit_has_the_rules_and_only_public_labels(import_bundle, organizer):
    public = small_truth() | {"annotations": []}
    phases = [
        {"slug": "test", "ground_truth": "labels.json", "daily_limit": 5},
        {"slug": "dev", "ground_truth": "dev.json", "public_labels": True},
    ]
    import_bundle(phases=phases, files={"dev.json": public}, title="Mice & <men>")

    kit = kit_of(organizer.browser)

    readme = kit.read("README.md").decode()
    assert readme.startswith("# Mice & <men>: starter kit")
    assert "5 submissions a UTC day" in readme
    assert [name for name in kit.namelist() if "labels/" in name] == ["labels/dev/dev.json"]
    assert kit.read("labels/dev/dev.json") == as_json(public)
    assert b"MIT" in kit.read("LICENSE")


@pytest.mark.parametrize(
    ("labels", "suffix", "told", "also_needs"),
    [
        ("labels.json", ".json", "A JSON list", set()),
        ("labels.zip", ".zip", "frame id class", set()),
        ("park.h5", ".npz", 'h5py.File("park.h5")', {"h5py", "hdf5plugin"}),
    ],
)
def test_the_kit_fits_the_format(import_bundle, client, labels, suffix, told, also_needs):
    files = {
        "labels.zip": as_zip({"0001.txt": mots_line(0, 1001, 1, box(1, 1))}),
        "park.h5": event_labels([0, 1], [1, 0]),
    }
    import_bundle(phase={"ground_truth": labels}, files=files)

    kit = kit_of(client)

    sample, readme = kit.read(f"samples/test{suffix}"), kit.read("README.md").decode()
    assert evaluator.check(json.loads(kit.read("manifests/test.json")), sample) == []
    assert told in readme
    assert ("python -m baseline run" in readme) == (suffix != ".npz")
    plain = {"httpx", "msgspec", "numba", "numpy", "pillow", "pycocotools", "pyyaml", "scipy"}
    needs = tomllib.loads(kit.read("pyproject.toml").decode())["project"]["dependencies"]
    assert {re.match(r"[\w-]+", one)[0] for one in needs} == {
        *plain,
        "tqdm",
        "zlib-ng",
        *also_needs,
    }


@pytest.mark.parametrize(
    ("labels", "protocol"),
    [
        (as_json(small_truth()), "youtube-vis"),
        (as_zip({"a.txt": mots_line(0, 1, 2, box(1, 1)) + mots_line(1, 2, 1, box(1, 1))}), "mots"),
        (as_zip(png_files({"dog": 7 * small_videos()["dog"]}, step=5)), "davis"),
        (as_zip({"a/gt/gt.txt": "1,1,0,0,1,1,1,1,1"}), "mot"),
        (event_labels([0, 1], [1, 0]), "events"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_readmes_python_ends_in_a_scored_entry(
    import_bundle, alice, tmp_path, monkeypatch, labels, protocol
):
    name = "park.h5" if protocol == "events" else "labels"
    import_bundle(phase={"ground_truth": name}, files={name: labels}, protocol=protocol)
    kit_of(alice.browser).extractall(folder := tmp_path / "kit")
    (folder / name).write_bytes(labels)  # events are the method's input
    monkeypatch.chdir(folder)

    exec(re.search(r"```python\n(.*?)```", (folder / "README.md").read_text(), re.DOTALL)[1], {})

    [results] = folder.glob("results.*")
    outcome = alice.submit(results.read_bytes())
    assert (outcome["status"], outcome["warnings"]) == ("scored", [])
    assert protocol == "events" or any(outcome["scores"]["combined"].values())


def test_the_readmes_commands_suit_windows(import_bundle, client):
    import_bundle(truth=dataset([], {"cage a": 1, "b": 1}), phase={"public_labels": True})

    readme = kit_of(client).read("README.md").decode()

    commands = "\n".join(re.findall(r"```sh.*?```|`(?:python|pip|sis) .*?`", readme, re.DOTALL))
    assert '--sequences="cage a,b"' in commands
    assert r".venv\Scripts\activate" in commands
    assert not re.search("'|python3", commands)


@pytest.mark.slow
def test_add_reference_runs_a_preset_on_the_phases_sequences(import_bundle, simulated):
    import_bundle(truth=(simulated / "val_annotations.json").read_bytes(), phase={"sequences": [3]})

    call_command("add_reference", "mice", "test", "classic", simulated, stdout=io.StringIO())

    score_all()
    [reference] = leaderboard()["references"]
    assert (reference["team"], reference["rank"]) == ("classic", None)
    assert reference["scores"]["HOTA"] > 0.4
    with pytest.raises(CommandError, match="There is: mice test"):
        call_command("add_reference", "mice", "final", "classic", simulated)


@pytest.mark.full
def test_add_reference_with_the_challenges_own_method(import_bundle, few_frames, tiny_weights):
    import_bundle(truth=(few_frames / "val_annotations.json").read_bytes())
    options = ["--small", "--weights", tiny_weights("modelmixsort"), "--name", "ModelMixSort"]
    options += [f"--set={setting}" for setting in settings_for("modelmixsort")]

    call_command("add_reference", "mice", "test", "modelmixsort", few_frames, *options)

    score_all()
    [reference] = leaderboard()["references"]
    assert (reference["team"], reference["method"]) == ("ModelMixSort", "modelmixsort")
    assert reference["scores"]["HOTA"] > 0.05
