import json
import multiprocessing
import pickle
import shutil
import subprocess
import sys

import hdf5plugin
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recordings import Dataset, Events, InvalidInput, Recording, RecordingWriter, Samples
from tests.recordings.files import FRAMES, HEIGHT, WIDTH, columns, write
from tests.support import TYPICAL, as_json, box, dataset, mousesis_text, track


def assert_events(events, data, chosen):
    for name in "xytp":
        np.testing.assert_array_equal(getattr(events, name), data[name][chosen])


@pytest.mark.parametrize(
    "options",
    [{}, {"compression": "gzip"}, {"compression": "lzf", "shuffle": True}, hdf5plugin.Blosc()],
    ids=["plain", "gzip", "lzf", "blosc"],
)
@pytest.mark.parametrize("start", [0, 2**32 - 90_000, 2**32 - 10_000, 3 * 2**32 + 5])
def test_frames_and_events_are_those_in_the_file(tmp_path, start, options):
    data = columns(start)
    recording = Recording(write(tmp_path / "seq03.h5", data, **options))
    t, times = data["t"], data["img_ts"]

    assert (recording.id, len(recording), recording.size) == ("03", FRAMES, (HEIGHT, WIDTH))
    np.testing.assert_array_equal(recording.frame(4), data["images"][4])
    assert_events(recording.events_between(1, 4), data, (t >= times[1]) & (t < times[4]))
    assert_events(Events.join(map(recording.events_before, range(FRAMES))), data, t < times[-1])
    recording.check()
    with pytest.raises(IndexError, match="6 frames"):
        recording.frame(FRAMES)


@pytest.mark.parametrize("start", [1000, 2**32 - 1_000_000])
def test_slightly_unsorted_events_are_read_as_if_sorted(tmp_path, start):
    data = columns(start, events=100_000, span=2_000_000)
    data["t"] -= np.random.default_rng(1).integers(0, 900, 100_000)
    recording = Recording(write(tmp_path / "a.h5", data))
    order = data["t"].argsort(kind="stable")
    t = data["t"][order]

    recording.check()
    pieces = (recording.events[n : n + 7001] for n in range(0, 100_000, 7001))
    assert_events(Events.join(pieces), data, order)
    for begin in start + np.array([0, 500_000, 999_900, 1_000_000, 1_999_000]):
        chosen = order[(t >= begin) & (t < begin + 300)]
        assert_events(recording.events.during(begin, begin + 300), data, chosen)
    assert recording.events.time_of(50_000) == t[50_000]


def test_an_event_too_many_places_out_of_order_is_refused(tmp_path):
    data = columns(events=30_000, span=3000)
    data["t"][20_000] = data["t"][0]
    with pytest.raises(InvalidInput, match=r"at event 20000, .* 8,192 places"):
        Recording(write(tmp_path / "a.h5", data)).events[19_990:20_010]


@pytest.fixture(scope="module")
def five_hours(tmp_path_factory):
    data = columns(span=5 * 3600 * 10**6)
    return data, Recording(write(tmp_path_factory.mktemp("long") / "a.h5", data))


@given(st.integers(-(10**6), 19 * 10**9), st.integers(0, 10**10))
def test_any_span_of_a_clock_that_wraps_several_times(five_hours, start, length):
    data, recording = five_hours
    chosen = (data["t"] >= start) & (data["t"] < start + length)
    assert_events(recording.events.during(start, start + length), data, chosen)


def test_frame_times_may_wrap_too(tmp_path):
    data = columns(2**32 - 90_000)
    recording = Recording(write(tmp_path / "a.h5", data | {"img_ts": data["img_ts"] % 2**32}))

    np.testing.assert_allclose(recording.frame_times, data["img_ts"], rtol=0, atol=1e-3)
    assert_events(recording.events[:], data, slice(None))


def test_a_recording_may_have_no_events(tmp_path):
    recording = Recording(write(tmp_path / "a.h5", columns(events=0)))
    assert [len(recording.events_before(frame)) for frame in (0, 1)] == [0, 0]
    assert len(recording.events.during(0, 10**9)) == 0


@pytest.mark.parametrize("name", list(columns()))
def test_a_missing_dataset_is_named(tmp_path, name):
    data = columns()
    del data[name]
    with pytest.raises(InvalidInput, match=f"`{name}` is missing"):
        len(Recording(write(tmp_path / "a.h5", data)))


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("t", lambda t: t[::-1], "`t` is not sorted"),
        ("t", lambda t: np.r_[t[:301], t[200], t[302:]], "`t` is not sorted.* event 301"),
        ("img_ts", lambda times: times[::-1], "`img_ts` is not sorted"),
        ("img_ts", lambda times: times * np.nan, "`img_ts` has no number"),
        ("img2event", lambda last: last * 9, "the file has 600 events"),
        ("x", lambda x: x[1:], "`x` has 599 entries"),
        ("images", lambda images: images / 255, "`images` must be"),
    ],
)
def test_a_fault_is_named(tmp_path, name, damage, message):
    data = columns()
    path = write(tmp_path / "a.h5", data | {name: damage(data[name])})
    with pytest.raises(InvalidInput, match=message):
        Recording(path).check()
    with pytest.raises(InvalidInput, match=message):
        Recording(path).events_between(0, 5)


def test_what_is_no_recording_is_refused(tmp_path):
    path = write(tmp_path / "a.h5", columns())
    path.write_bytes(path.read_bytes()[:5000])
    for source in (path, TYPICAL / "annotations.json"):
        with pytest.raises(InvalidInput, match="not an HDF5 file, or it is cut short"):
            len(Recording(source))
    with pytest.raises(InvalidInput, match="holds no recordings"):
        Dataset(TYPICAL)


def test_the_writer_is_read_back_across_a_wrap_and_leaves_nothing_on_an_error(tmp_path):
    data = columns(2**32 - 90_000)
    events = Events(*(data[name] for name in "xytp"))
    with RecordingWriter.open(tmp_path / "a.h5", (HEIGHT, WIDTH)) as writer:
        writer.add_events(events)
        for image, time in zip(data["images"], data["img_ts"], strict=True):
            writer.add_frame(image, time)
    with (
        pytest.raises(InvalidInput, match="not sorted"),
        RecordingWriter.open(tmp_path / "b.h5", (HEIGHT, WIDTH)) as writer,
    ):
        writer.add_events(events[::-1])

    first, last = data["img2event"][[0, -1]] + 1
    assert_events(Recording(tmp_path / "a.h5").events_between(0, -1), data, slice(first, last))
    assert [path.name for path in tmp_path.iterdir()] == ["a.h5"]


MASKS = [box(0, 0, HEIGHT, 2, (HEIGHT, WIDTH)), None, *[box(5, 29, size=(HEIGHT, WIDTH))] * 4]


@pytest.fixture
def folder(tmp_path):
    for name in ("val/seq03.h5", "val/seq_12.hdf5", "test/Seq10.H5"):
        write(tmp_path / "top" / name, columns())
    (tmp_path / "top/val/._seq03.h5").write_bytes(b"litter")
    tracks = [track("12", MASKS), track(3, MASKS, mousesis_text), track(3, MASKS[::-1])]
    labels = dataset(tracks, {3: FRAMES, "12": FRAMES}, (HEIGHT, WIDTH))
    (tmp_path / "val_annotations.json").write_bytes(as_json(labels))
    return tmp_path


def test_a_dataset_gives_recordings_and_labels_by_sequence_and_instance(folder):
    assert [one.id for one in Dataset(folder, "val")] == ["03", "12"]
    assert Dataset(folder).labels(10) is None
    for path in (folder, folder / "top", folder / "top/val", folder / "top/test/../val/seq03.h5"):
        labels = Dataset(path).labels("3")
        assert labels.instances == [2, 3]
        assert list(labels.in_frame(1)) == [3]
        assert list(labels.of_instance(2)) == [0, 2, 3, 4, 5]
        for frame, mask in labels.of_instance(2).items():
            np.testing.assert_array_equal(mask.to_array((HEIGHT, WIDTH)), MASKS[frame])
    with pytest.raises(InvalidInput, match=r"no split `train`\. It has test, val"):
        Dataset(folder, "train")


def test_labels_that_do_not_fit_and_twin_files_are_refused(folder):
    labels = json.loads((folder / "val_annotations.json").read_text())
    labels["videos"][1]["length"], labels["annotations"] = 9, []
    (folder / "val_annotations.json").write_bytes(as_json(labels))
    with pytest.raises(InvalidInput, match="9 frames"):
        Dataset(folder).labels(12)
    shutil.copy(folder / "top/val/seq03.h5", folder / "top/val/seq_3.hdf5")
    with pytest.raises(InvalidInput, match="both sequence"):
        Dataset(folder)


def test_samples_survive_pickling_and_forking(folder):
    samples = Samples(Dataset(folder))
    sample = samples[FRAMES + 1]
    assert (len(samples), sample["sequence"], sample["frame"]) == (3 * FRAMES, "03", 1)
    assert sample["events"].shape == (10, HEIGHT, WIDTH)
    np.testing.assert_array_equal(sample["instances"], 2 * MASKS[4])
    assert (samples[0]["instances"] == -1).all()

    np.testing.assert_equal(pickle.loads(pickle.dumps(samples))[FRAMES + 1], sample)
    context = multiprocessing.get_context("fork")
    results = context.SimpleQueue()
    context.Process(target=lambda: results.put(samples[FRAMES + 1])).start()
    np.testing.assert_equal(results.get(), sample)


LOADER = """
import sys, recordings
samples = recordings.Samples(recordings.Dataset(sys.argv[1]))
expected = [samples[n]["events"].sum() for n in range(len(samples))]
assert "torch" not in sys.modules
from torch.utils.data import DataLoader
for start in ("fork", "spawn"):
    batches = list(DataLoader(samples, 4, num_workers=2, multiprocessing_context=start))
    assert [grid.numpy().sum() for batch in batches for grid in batch["events"]] == expected, start
    print(*batches[0]["image"].shape)
"""


@pytest.mark.full
def test_pytorch_loads_batches_with_forked_and_spawned_workers(folder):
    output = subprocess.check_output([sys.executable, "-c", LOADER, folder], text=True)
    assert output.splitlines() == [f"4 3 {HEIGHT} {WIDTH}"] * 2
