from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from scipy import ndimage

from baseline.detect.suppression import Suppress
from baseline.frames import Detection, Frame, Track
from baseline.refine.gaps import Interpolate
from baseline.refine.merging import Merge, Rejoin
from baseline.running.preset import Preset
from baseline.segment.morphology import Smooth
from baseline.segment.splitting import Split
from baseline.support.augmentation import detect_augmented
from baseline.support.matching import mask_ious
from baseline.track.bytetrack import ByteTrack
from baseline.track.mask_sort import MaskSort
from recordings import Mask

SIZE = 100, 200
RECORDING = SimpleNamespace(size=SIZE)


def square(left, top=10, side=20):
    return Mask(top, left, np.ones((side, side), bool))


def seen(left, score=0.9, **shape):
    return Detection.of_mask(square(left, **shape), score)


def through(stages, detections):
    frames = (Frame(RECORDING, n, detections=found) for n, found in enumerate(detections))
    for stage in stages:
        frames = stage.run(frames, RECORDING)
    return [frame.detections for frame in frames]


def identities(tracker, detections):
    return [[one.track for one in found] for found in through([tracker], detections)]


def track_of(lefts):
    track = Track()
    track.update({frame: square(left) for frame, left in lefts.items()})
    return track


def test_suppression_keeps_the_surer_of_overlapping_boxes_or_masks():
    diagonal = Detection.of_mask(Mask(10, 0, np.tri(20, dtype=bool)), 0.9)
    other_half = Detection.of_mask(Mask(10, 0, ~np.tri(20, k=-1, dtype=bool)), 0.8)
    found = [other_half, diagonal, seen(50, 0.5)]

    assert Suppress("box", 0.5).filter(found, SIZE) == found[1:]
    assert len(Suppress("mask", 0.1).filter(found, SIZE)) == 3


def test_smoothing_is_four_dilations_and_three_erosions():
    pixels = np.zeros(SIZE, bool)
    pixels[30:60, 40:90] = np.random.default_rng(0).random((30, 50)) < 0.03
    [one] = Smooth().filter([Detection.of_mask(Mask.crop(pixels), 1)], SIZE)

    block = np.ones((3, 3))
    expected = ndimage.binary_erosion(ndimage.binary_dilation(pixels, block, 4), block, 3)
    np.testing.assert_array_equal(one.mask.to_array(SIZE), expected)


def test_augmented_boxes_come_back_in_place_and_are_weighted_by_confidence():
    image = cv2.ellipse(np.zeros(SIZE, np.uint8), (50, 40), (24, 14), 0, 0, 360, 255, -1)
    errors = iter([(6, 0.2), *[(0, 0.7)] * 4])

    def detect(images):
        shift, score = next(errors)
        box = np.add(Mask.crop(images[0] > 127).box, shift)
        stray = [] if shift else [Detection(np.array([0.0, 80, 9, 89]), 1)]
        return [[Detection(box, score), *stray]]

    [[fused]] = detect_augmented(detect, [image])

    assert fused.box == pytest.approx(np.add(Mask.crop(image).box, 6 * 0.2 / 3), abs=0.7)


def test_bytetrack_keeps_a_track_through_doubt_and_absence_but_starts_none_in_doubt():
    frames = [[seen(0)], [seen(2, 0.3), seen(90, 0.65)], [], [seen(6), seen(90)], [seen(90)]]
    assert identities(ByteTrack(), frames) == [[1], [1, None], [], [1, None], [2]]


@pytest.mark.full
@pytest.mark.parametrize("seed", range(6))
def test_bytetrack_equals_that_of_ultralytics(seed):
    import baseline.detect.quiet_ultralytics  # noqa: F401, I001
    from ultralytics.engine.results import Boxes
    from ultralytics.trackers import BYTETracker

    random = np.random.default_rng(seed)
    paths = (
        200
        + random.normal(0, 1, (200, 8, 2)).cumsum(0).cumsum(0) / 6
        + random.normal(0, 60, (8, 2))
    )
    frames = []
    for centres in paths:
        boxes = np.c_[centres - 30, centres + 30] + random.normal(0, 4, (8, 4))
        rows = np.c_[boxes, random.beta(3, 1.3, 8), np.zeros(8)].astype(np.float32)
        frames.append(rows[random.random(8) < 0.8])
    settings = {"track_high_thresh": 0.6, "track_low_thresh": 0.1, "new_track_thresh": 0.7}
    theirs = BYTETracker(
        SimpleNamespace(**settings, match_thresh=0.8, track_buffer=9, fuse_score=seed % 2)
    )
    expected = [
        {int(row[-1]): int(row[4]) for row in theirs.update(Boxes(rows, SIZE))} for rows in frames
    ]

    detections = [
        [Detection(row[:4].astype(float), float(row[4])) for row in rows] for rows in frames
    ]
    ours = identities(ByteTrack(buffer=9, fuse_score=bool(seed % 2)), detections)

    assert [{n: track for n, track in enumerate(found) if track} for found in ours] == expected
    assert max(track for found in expected for track in found.values()) >= 8


def test_sort_reports_after_three_hits_and_forgets_after_two_misses():
    frames = [
        [],
        [],
        [],
        *([seen(n)] for n in range(5)),
        [],
        *([seen(5)] for _ in range(3)),
        [],
        [],
    ]
    frames += [[seen(5)] for _ in range(4)]
    reported = [found[0] for found in identities(MaskSort(), frames) if found]
    assert reported == [None, None, None, 1, 1, None, None, 1, None, None, None, 2]


def test_touching_animals_keep_their_own_halves():
    both = Detection.of_mask(Mask(10, 20, np.ones((20, 40), bool)), 1)
    stages = [Split(animal=400 / np.prod(SIZE)), ByteTrack()]

    last = through(stages, [[seen(17), seen(43)], [both]])[-1]

    boxes = {one.track: one.mask.box for one in last}
    assert boxes == {
        1: pytest.approx((20, 10, 40, 30), abs=8),
        2: pytest.approx((40, 10, 60, 30), abs=8),
    }


def test_merging_takes_the_best_overlap_within_the_gap_and_forms_chains():
    first, close, closer = (
        track_of({0: 0, 5: 0}),
        track_of({8: 9, 9: 150}),
        track_of({20: 2, 30: 50}),
    )
    overlapping, too_late = track_of({28: 51, 30: 55, 40: 90}), track_of({56: 90})

    merged = Merge().refine([too_late, overlapping, closer, close, first], SIZE)

    assert [list(track) for track in merged] == [[0, 5, 20, 28, 30, 40], [8, 9], [56]]
    assert merged[0][30].left == 50


def test_a_hidden_animal_goes_on_in_the_nearest_later_track():
    tracks = [track_of(lefts) for lefts in ({0: 0}, {0: 170}, {60: 150}, {70: 30}, {900: 30})]
    assert [list(track) for track in Rejoin().refine(tracks, SIZE)] == [[0, 70], [0, 60], [900]]


def test_interpolation_moves_the_earlier_mask_along_the_centroids():
    track = track_of({0: 0})
    track[4] = square(35, top=25, side=30)

    [filled] = Interpolate().refine([track], SIZE)

    assert [filled[n].box for n in (1, 3)] == [(10, 15, 30, 35), (30, 25, 50, 45)]


def test_animals_keep_their_identities_while_one_runs_across_the_other():
    rows, columns = np.mgrid[: SIZE[0], : SIZE[1]]

    def body(x, y, length, width):
        return ((columns - x) / length) ** 2 + ((rows - y) / width) ** 2 < 1

    runner, sitter = [body(x, 50, 19, 10) for x in range(50, 150, 4)], body(100, 50, 10, 19)
    blobs = [[one | sitter] if (one & sitter).any() else [one, sitter] for one in runner]
    stages = [Split(animal=sitter.mean()), ByteTrack()]

    frames = through(stages, [[Detection.of_mask(Mask.crop(b), 1) for b in one] for one in blobs])

    for truth, found in zip(runner, frames, strict=True):
        masks = {one.track: one.mask for one in found}
        ious = mask_ious([masks[1], masks[2]], [Mask.crop(truth), Mask.crop(sitter)])
        assert ious.diagonal().min() > 0.7


def test_bytetrack_by_mask_tells_apart_animals_whose_boxes_are_alike():
    def diagonal(flipped):
        return Detection.of_mask(Mask(10, 10, np.eye(30, dtype=bool)[:: -1 if flipped else 1]), 1)

    detections = [[diagonal(False), diagonal(True)], [diagonal(True), diagonal(False)]]

    assert identities(ByteTrack(by="mask"), detections) == [[1, 2], [2, 1]]


def test_small_settings_add_a_stage_at_the_end_of_its_section():
    assert "mask_nms" not in Preset.read("emilmed").stages
    assert list(Preset.read("emilmed", small=True).stages)[6:9] == [
        "smooth",
        "mask_nms",
        "bytetrack",
    ]


def test_a_preset_can_start_from_the_small_settings_of_its_base(tmp_path):
    (path := tmp_path / "mine.yaml").write_text("base: emilmed --small\nsegment: {sam: {size: 64}}")
    expected = Preset.read("emilmed", small=True).changed("sam", {"size": 64}).stages

    for small in (False, True):
        assert list(Preset.read(str(path), small).stages.items()) == list(expected.items())
