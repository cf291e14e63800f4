import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import recordings
from recordings import Dataset, E2vidFrames, Events, InvalidInput, LeakyIntegrator, Mask, Recording
from tests.recordings import files
from tests.support import coco_string, mousesis_text

SIZE = 5, 7
places = st.integers(-8, 32).map(lambda quarters: quarters / 4) | st.sampled_from([math.nan, 1e30])
rows = st.tuples(places, places, st.integers(2**33, 2**33 + 90_000), st.sampled_from([-1, 0, 1]))
streams = st.lists(rows, max_size=40).map(lambda events: sorted(events, key=lambda row: row[2]))


def inside(stream):
    for x, y, t, p in stream:
        if -0.5 <= x < SIZE[1] - 0.5 and -0.5 <= y < SIZE[0] - 0.5:
            yield math.floor(y + 0.5), math.floor(x + 0.5), t, int(p > 0)


def as_events(stream):
    return Events(*zip(*stream, strict=True))


@given(streams)
def test_frames_counts_and_surfaces_follow_their_definitions(stream):
    counts, surface, now = np.zeros((2, *SIZE)), np.zeros((2, *SIZE)), 2**33 + 60_000
    for row, column, t, p in inside(stream):
        counts[p, row, column] += 1
        if t <= now:
            surface[p, row, column] = math.exp((t - now) / 20_000)

    events = as_events(stream)
    np.testing.assert_array_equal(recordings.polarity_counts(events, SIZE), counts)
    np.testing.assert_array_equal(recordings.event_frame(events, SIZE), counts[1] - counts[0])
    np.testing.assert_allclose(recordings.time_surface(events, SIZE, 20_000, now), surface, 1e-5)


@given(streams, streams, st.sampled_from([1, 2, 10, 90]))
def test_voxel_grids_weigh_bilinearly_in_time(earlier, stream, bins):
    expected = np.zeros((bins, *SIZE))
    for row, column, t, p in inside(stream):
        position = (bins - 1) * (t - stream[0][2]) / (stream[-1][2] - stream[0][2] or 1)
        expected[:, row, column] += (2 * p - 1) * np.maximum(0, 1 - abs(np.arange(bins) - position))

    grids = recordings.VoxelGrids(SIZE, bins)
    grids.fill(as_events(earlier))
    for grid in (
        grids.fill(as_events(stream)),
        recordings.voxel_grid(as_events(stream), SIZE, bins),
    ):
        np.testing.assert_allclose(grid, expected, atol=1e-5)


@given(arrays(bool, SIZE), st.integers(-9, 9), st.integers(-9, 9))
def test_masks_encode_and_move_like_whole_frames(pixels, right, down):
    mask = Mask.crop(pixels)
    assert mask.to_coco(SIZE)["counts"] == coco_string(pixels)
    assert mask.to_mousesis(SIZE)["counts"] == mousesis_text(pixels)
    expected = np.roll(np.pad(pixels, 9), (down, right), (0, 1))[9:-9, 9:-9]
    np.testing.assert_array_equal(mask.moved(right, down, SIZE).to_array(SIZE), expected)


def test_contrast_spreads_a_dark_frame(simulated):
    dark = Dataset(simulated)[2].gray(0)
    assert np.median(dark) < 30
    assert np.median(recordings.equalize(dark)) == pytest.approx(128, abs=12)
    assert recordings.clahe(dark).std() > 1.3 * dark.std()


def test_the_integrator_shows_the_change_of_log_intensity(simulated):
    recording = Dataset(simulated)[1]
    images = list(LeakyIntegrator().frames(recording))

    first, last = (cv2.blur(np.log(recording.gray(frame) + 1.0), (3, 3)) for frame in (0, -1))
    assert len(images) == len(recording)
    assert np.corrcoef(images[-1].ravel(), (last - first).ravel())[0, 1] > 0.7


def test_the_integrator_forgets():
    flash = Events(*np.indices((9, 9)).reshape(2, -1), [0] * 81, [1] * 81)
    windows = [(0, Events.join([flash] * 5)), (2e6, Events()), (1e9, Events())]
    levels = [image[4, 4] for image in LeakyIntegrator().integrate(windows, (9, 9))]
    assert levels == [128 + 64, int(128 + 64 / math.e), 128]


def test_e2vid_frames_are_read_by_number_and_a_gap_is_named(tmp_path):
    recording = Recording(files.write(tmp_path / "seq01.h5", files.columns()))
    (tmp_path / "seq01/e2vid").mkdir(parents=True)
    for frame in range(len(recording)):
        with pytest.raises(InvalidInput, match=f"0000000{frame}.png is missing"):
            E2vidFrames().frames(recording)
        cv2.imwrite(tmp_path / f"seq01/e2vid/{frame:08d}.png", np.full(recording.size, frame, "u1"))

    assert [image[0, 0] for image in E2vidFrames().frames(recording)] == list(range(len(recording)))
