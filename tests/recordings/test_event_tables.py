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
    (folder / "events.csv").write_text(text, "utf-8")
    return main(["convert", f"{folder}/events.csv", f"{folder}/a.h5", "--size=64x48", *options])


def rows_of(folder, names):
    with h5py.File(folder / "a.h5") as file:
        return np.transpose([file[name] for name in names])


@pytest.mark.parametrize(
    ("text", "options"), [(CLEAN, [LABELS]), (OTHER, [MAPPING, "--time-unit=s"])]
)
def test_a_labelled_table_becomes_ground_truth(tmp_path, text, options):
    assert convert(tmp_path, text, *options) == 0

    rows = rows_of(tmp_path, [*"xytp", "instance"])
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
        (CLEAN + "\n# note\n7,8,5,1,1\n", [], "line 7: the events are not sorted"),
        (CLEAN.replace("20100", "920100"), [], "from 920100 µs at line 3"),
        (CLEAN + "7,8,5,1,1\n7,8,50000,1,1\n" * 3, [], "That happens 3 times"),
        (CLEAN + "7,8,x,1,1\n" * 30, [], "line 5 (30 such rows up to line 34)"),
        (CLEAN + "7,8,50000,1#REF!\n", [], "line 5"),
        (CLEAN + "True,8,50000,1\n", [], "line 5"),
        (CLEAN, ["--columns=y,x,t,p,_"], "the header has x, y, t, p"),
        ("1,2,100,1\n", [], "--columns t,x,y,p"),
        ("1,2,100,1\n", ["--columns=x,y,p,t"], "line 1: `p` must be"),
        ("1,2,100,1,5\n", ["--columns=x,y,t,p"], "line 1"),
        ("#DIV/0!,2,100,1\n1,2,100,1\n", ["--columns=x,y,t,p"], "line 1"),
        ("1.5 1 2 1\n2.25 1 2 1\n", ["--columns=t,x,y,p"], "--time-unit"),
        (CLEAN.partition("\n")[2].replace(",2\n", "\n").replace(",0\n", "\n", 1), [], "header"),
    ],
)
def test_a_bad_table_is_refused(tmp_path, capsys, text, options, cause):
    assert convert(tmp_path, text, *options) == 1

    assert cause in capsys.readouterr().err
    assert not (tmp_path / "a.h5").exists()


@pytest.mark.parametrize(
    "error", ["#DIV/0!", "#N/A", "#NAME?", "#NUM!", "####", "#WERT!", "#NV", "#¡DIV/0!", "Err:502"]
)
@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
def test_a_row_that_begins_with_a_spreadsheets_error_is_refused(tmp_path, capsys, error, separator):
    assert convert(tmp_path, f"{CLEAN}{error},8,50000,1,0\n".replace(",", separator)) == 1
    assert "line 5: x, y, t, p must be numbers" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("note,x,y,t,p\nno #3,1,2,100,TRUE\n## part 2\n#,1,1,1,1\nb,3,4,20100,false\n", []),
        ("64 48\n0.000100 1 2 1\n0.020100 3 4 0\n", ["--columns=t,x,y,p"]),
        ("# time x y on\n0.1 1 2 1\n20.1 3 4 -1\n", ["--columns=t,x,y,p", "--time-unit=ms"]),
        ("%geometry:64,48\n0,1,2,1,100\n1,3,4,0,20100\n", ["--columns=_,x,y,p,t"]),
    ],
)
def test_other_forms_give_the_same_events(tmp_path, text, options):
    assert convert(tmp_path, text, *options) == 0
    assert rows_of(tmp_path, "xytp").tolist() == [[1, 2, 100, 1], [3, 4, 20100, 0]]


def test_labels_move_with_their_events_when_sorted_across_blocks(tmp_path):
    random, number = np.random.default_rng(0), np.arange(140_000)
    t = 10_000 + number - random.integers(0, 10_000, len(number))
    rows = np.transpose([number % 64, number % 48, t, number % 2, number])
    text = "".join(" ".join(map(str, row)) + "\n" for row in rows.tolist())

    assert convert(tmp_path, text, "--columns=x,y,t,p,instance") == 0

    expected = rows[t.argsort(kind="stable")]
    np.testing.assert_array_equal(rows_of(tmp_path, [*"xytp", "instance"]), expected)


def test_a_fault_at_the_start_of_a_block_names_its_line(tmp_path, capsys):
    assert convert(tmp_path, "x,y,t,p\n" + "1,1,20000,1\n" * 2**16 + "1,1,9999,1\n") == 1
    assert "line 65538: the events are not sorted" in capsys.readouterr().err


def test_events_outside_the_frame_are_kept_and_counted(tmp_path, capsys):
    assert convert(tmp_path, CLEAN + "64,1,50000,1,0\n1,48,50000,1,0\n") == 0
    assert "2 events lie outside 64x48" in capsys.readouterr().err
    assert len(rows_of(tmp_path, "x")) == 5


def test_labels_are_copied_only_on_request(tmp_path):
    assert convert(tmp_path, CLEAN) == 0

    with h5py.File(tmp_path / "a.h5") as file:
        assert "instance" not in file
