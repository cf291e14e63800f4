import gzip
import struct

import faery
import h5py
import hdf5plugin
import numpy as np
import pytest

from recordings import Recording
from tests.recordings.files import INPUTS, columns, write

SIZE = "--size=240x180"


def rows_of(path):
    events = Recording(path).events[:]
    with h5py.File(path) as file:
        return np.transpose([events.x, events.y, events.t + file.attrs["origin"], events.p])


@pytest.mark.parametrize(
    ("name", "options", "size", "offset"),
    [
        ("prophesee-dat/e.dat", [], [240, 180], 0),
        ("dsec-h5/events.h5", [], [640, 480], 50_000_000_000),
        ("dsec-h5/events.h5", [SIZE], [240, 180], 50_000_000_000),
        ("events-text-no-header/events.txt", [SIZE, "--columns=t,x,y,p"], [240, 180], 0),
        ("events-text-no-header/metavision.csv", [SIZE, "--columns=x,y,p,t"], [240, 180], 0),
        ("csv-bool/e.csv", [SIZE], [240, 180], 0),
    ],
)
def test_each_example_gives_what_faery_reads(run, shape, tmp_path, name, options, size, offset):
    run("convert", INPUTS / name, tmp_path / "a.h5", *options)

    table = faery.events_stream_from_file(INPUTS / "prophesee-dat/e.dat").to_array()
    expected = np.transpose([table["x"], table["y"], table["t"] + offset, table["on"]])
    assert shape(tmp_path / "a.h5")[1:] == [400, *size]
    np.testing.assert_array_equal(rows_of(tmp_path / "a.h5"), expected)


def test_the_slightly_unsorted_example_is_sorted(run, tmp_path):
    source = INPUTS / "events-slightly-unsorted/e.csv"
    run("convert", source, tmp_path / "a.h5", SIZE)

    rows = np.loadtxt(source, delimiter=",", skiprows=1).tolist()
    assert rows_of(tmp_path / "a.h5").tolist() == sorted(rows, key=lambda row: row[2]) != rows


def dat(path, rows, header="% Version 2\n", kind=0, shifts=(14, 28)):
    records = (
        struct.pack("<II", t % 2**32, x | y << shifts[0] | p << shifts[1]) for x, y, t, p in rows
    )
    path.write_bytes(header.encode() + bytes([kind, 8]) + b"".join(records))
    return path


@pytest.mark.parametrize("start", [37, 2**32 - 2])
@pytest.mark.parametrize(
    ("form", "options"),
    [
        ({"header": "% Data file containing Event2d events.\n% Version 2\n"}, [SIZE]),
        ({"header": "% Date 2019-01-01 1:2:3\r\n% Height 180\r\n% Width 240\r\n", "kind": 12}, []),
        ({"header": "% Version 1\n", "shifts": (9, 17)}, [SIZE]),
    ],
)
def test_dat_files_are_sorted_even_across_a_wrap(run, tmp_path, form, options, start):
    rows = [[239, 0, start, 1], [0, 179, start + 2, 0], [5, 6, start + 1, 1], [7, 8, start + 9, 0]]
    run("convert", dat(tmp_path / "a_td.dat", rows, **form), tmp_path / "a.h5", *options)
    assert rows_of(tmp_path / "a.h5").tolist() == [rows[0], rows[2], rows[1], rows[3]]


@pytest.mark.parametrize(
    ("rows", "kind", "options", "cause"),
    [
        ([[1, 1, 1, 1]], 0, [], "Give the sensor's --size"),
        ([[1, 1, 1, 1]], 14, [SIZE], "no pixel events"),
        ([], 12, [SIZE], "holds no events"),
        ([[240, 1, 1, 1]] * 3, 12, [SIZE], "3 events lie outside 240x180"),
        ([[1, 1, t, 1] for t in (5, 20_000, 9999)], 12, [SIZE], "event 2: the events are not"),
    ],
)
def test_a_bad_dat_file_is_refused(run, tmp_path, rows, kind, options, cause):
    source = dat(tmp_path / "a.dat", rows, kind=kind)
    assert cause in run("convert", source, tmp_path / "a.h5", *options, status=1)
    assert not (tmp_path / "a.h5").exists()


def test_a_raw_file_whose_time_steps_back_is_sorted(run, tmp_path):
    rows = [[1, 1, 100_000, 1], [2, 1, 99_000, 1], [3, 1, 100_100, 1]]
    words = [[8 << 28 | t >> 6, p << 28 | t % 64 << 22 | x << 11 | y] for x, y, t, p in rows]
    (tmp_path / "a.raw").write_bytes(b"% evt 2.0\n% end\n" + np.array(words, "<u4").tobytes())

    run("convert", tmp_path / "a.raw", tmp_path / "a.h5", SIZE)

    assert rows_of(tmp_path / "a.h5").tolist() == [rows[1], rows[0], rows[2]]


def test_compressed_hdf5_events_take_a_stated_size_and_need_one(run, shape, tmp_path):
    data = {f"events/{name}": np.arange(50, dtype=np.uint16) for name in "xytp"}
    source = write(tmp_path / "events.h5", data, **hdf5plugin.Blosc("zstd"))
    assert "--size" in run("convert", source, tmp_path / "a.h5", status=1)
    assert "recordings convert" in run("info", source, status=1)
    with h5py.File(source, "a") as file:
        file["events/width"], file["events/height"] = 304, 240

    run("convert", source, tmp_path / "a.h5")

    assert shape(tmp_path / "a.h5") == [1, 50, 304, 240]


@pytest.mark.parametrize("suffix", [".csv", ".dat", ".h5", ".raw", ".aedat4", ".xyz"])
def test_a_wrong_file_is_called_what_it_is(run, tmp_path, suffix):
    picture = (INPUTS / "labels-void-255/labels/00000.png").read_bytes()
    source = tmp_path / f"source{suffix}"
    for content, kind in ((picture, "a PNG image"), (gzip.compress(picture), "a gzip archive")):
        source.write_bytes(content)
        assert f"is {kind}" in run("convert", source, tmp_path / "a.h5", status=1)


def test_missing_datasets_are_named_in_one_line(run, tmp_path):
    path = write(tmp_path / "a.h5", {"x": columns()["x"]})
    (line,) = run("info", path, status=1).splitlines()
    assert "6 datasets are missing" in line
