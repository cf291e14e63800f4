import h5py
import numpy as np
import pytest

import evaluator
from recordings.cli import main
from tests.support import as_npz

CLEAN = "x,y,t,p,instance\n1,2,100,1,0\n3,4,20100,0,2\n5,6,40100,1,2\n"
OTHER = """Exported events
Label;Time (s);POL;Column;Row;Note
0;0,0001;1;1;2;a
;;;;;
2;0,0201;-1;3;4;b
2;0,0401;1;5;6;c
"""
LABELS = "--columns=instance=instance"
MAPPING = "--columns=x=column,y=row,t=Time (s),p=pol,instance=label"


def convert(folder, text, *options):
    (folder / "events.csv").write_text(text)
    return main(["convert", f"{folder}/events.csv", f"{folder}/a.h5", "--size=64x48", *options])


@pytest.mark.parametrize(
    ("text", "options"), [(CLEAN, [LABELS]), (OTHER, [MAPPING, "--time-unit=s"])]
)
def test_a_labelled_table_becomes_ground_truth(tmp_path, text, options):
    assert convert(tmp_path, text, *options) == 0

    with h5py.File(tmp_path / "a.h5") as file:
        rows = np.transpose([file[name] for name in ("x", "y", "t", "p", "instance")])
    assert rows.tolist() == [[1, 2, 100, 1, 0], [3, 4, 20100, 0, 2], [5, 6, 40100, 1, 2]]
    assert evaluator.evaluate(tmp_path / "a.h5", as_npz({"a": [0, 7, 7]})).combined["HOTA"] == 1


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (OTHER, [], "needs a header with the columns x, y, t, p"),
        (OTHER, [MAPPING], "--time-unit"),
        (CLEAN, ["--columns=instance=label"], "needs a header"),
        (CLEAN + "\n7,8,50000,1,red\n", [LABELS], "line 6"),
        (CLEAN + "7,8,50000,1,-1\n", [LABELS], "whole numbers"),
        (CLEAN + "7,8,50000,5,1,1\n", [], "line 5"),
        (CLEAN, ["--columns=x=y"], "one column twice"),
        (CLEAN + "7,8,5,1,1\n", [], "not sorted"),
        (CLEAN.partition("\n")[2].replace(",2\n", "\n").replace(",0\n", "\n", 1), [], "header"),
    ],
)
def test_a_bad_table_is_refused(tmp_path, capsys, text, options, cause):
    assert convert(tmp_path, text, *options) == 1

    assert cause in capsys.readouterr().err
    assert not (tmp_path / "a.h5").exists()


def test_labels_are_copied_only_on_request(tmp_path):
    assert convert(tmp_path, CLEAN) == 0

    with h5py.File(tmp_path / "a.h5") as file:
        assert "instance" not in file
