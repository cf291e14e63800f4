import json
import shutil

import h5py
import pytest

from baseline.cli import main as baseline
from recordings import Dataset
from recordings.cli import main


@pytest.fixture
def flat(simulated, tmp_path):
    (tmp_path / "top").mkdir()
    for path in simulated.glob("top/*/*.h5"):
        shutil.copy(path, tmp_path / "top")
    shutil.copy(simulated / "val_annotations.json", tmp_path / "annotation.json")
    (tmp_path / "dataset_info.csv").write_text(
        "sample_id,num_frame,split\n1,40,train\n2,40,Test\n3,40,val\n"
    )
    return tmp_path


def test_splits_come_from_the_table_and_labels_from_annotation_json(run, flat):
    facts = json.loads(run("info", flat, "--json"))["sequences"]
    assert [one["split"] for one in facts[:3]] == ["train", "test", "val"]
    (only,) = json.loads(run("info", flat / "top", "--split=val", "--json"))["sequences"]
    assert (only["sequence"], only["instances"]) == ("03", 3)


def test_a_sequence_that_the_table_lacks_is_named(flat, capsys):
    assert Dataset(flat).splits == ["train", "test", "val"]
    assert "in none of train, val, test: 04." in capsys.readouterr().err


def test_a_baseline_runs_on_a_split_with_an_event_out_of_order(flat, capsys):
    with h5py.File(flat / "top/seq03.h5", "a") as file:
        middle = len(file["t"]) // 2
        file["t"][middle] = file["t"][middle - 1] - 1

    assert baseline(["run", "classic", str(flat), f"--out={flat}/out.json", "--split=val"]) == 0

    tracks = json.loads((flat / "out.json").read_text())
    assert {int(track["video_id"]) for track in tracks} == {3}
    assert "HOTA" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,date\n1,today\n", "needs a header with the columns sample_id, split"),
        ("sample_id,split\n3,val\n03,train\n", "line 3: sequence 03 is in two splits"),
        ("sample_id,split\n1,#N/A\n#REF!,val\n", "line 2 (2 such rows up to line 3)"),
    ],
)
def test_a_bad_table_stops_only_what_asks_for_a_split(run, flat, capsys, text, cause):
    (flat / "dataset_info.csv").write_text(text)
    assert cause in run("info", flat, "--split=val", status=1)
    assert main(["info", str(flat)]) == 0
    assert capsys.readouterr().err.count(cause) == 1


@pytest.mark.parametrize(
    "name",
    ["annotations (1).json", "labels.json", "val_annotations.json.gz", "top/annotation.json"],
)
def test_labels_under_a_near_name_are_pointed_out_once(flat, capsys, name):
    assert Dataset(flat).labels(1) is None
    assert "is not read" not in capsys.readouterr().err
    (flat / "annotation.json").rename(flat / name)

    assert main(["info", str(flat)]) == 0

    assert capsys.readouterr().err.count(f"is not read: {name}.") == 1
