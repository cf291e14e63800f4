"""`python -m evaluator.convert`."""

import json

import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as coco

import evaluator
from evaluator.convert import main
from tests.support import (
    VIDEO_AP,
    as_json,
    as_png,
    as_zip,
    box,
    dataset,
    mots_line,
    png_files,
    reference_data,
    small_submission,
    small_truth,
    small_videos,
    track,
)

TARGETS = {"json": ["out.json.gz"], "mots": ["out", "--to=mots"], "png": ["out.zip", "--to=png"]}


def pngs(*names, value=1):
    return as_zip({f"{name}.png": as_png(box(1, 1).astype(int) * value, "I;16") for name in names})


TRUTH, SPARSE, LINE = as_json(small_truth()), pngs("a/0", "a/5"), mots_line(0, 1, 1, box(1, 1))


@pytest.fixture
def convert(tmp_path_factory):
    """Gives the path of what it wrote, or None."""

    def run(source, target, *options, like=None):
        folder = tmp_path_factory.mktemp("convert")
        paths = {"in": source, "like": like}
        for name, content in paths.items():
            if isinstance(content, bytes):
                paths[name] = folder / name
                paths[name].write_bytes(content)
        words = [paths["in"], folder / target, *options, *["--like", paths["like"]] * bool(like)]
        status = main(list(map(str, words)))
        assert (folder / target).exists() == (status == 0)
        return None if status else folder / target

    return run


@pytest.mark.parametrize("first", TARGETS)
@pytest.mark.parametrize("second", TARGETS)
def test_labels_and_submissions_keep_their_scores_on_any_way(convert, first, second):
    truth, results = TRUTH, as_json(small_submission())

    labels = convert(convert(truth, *TARGETS[first]), *TARGETS[second])
    tracks = convert(convert(results, *TARGETS[first]), *TARGETS[second], like=labels)

    assert evaluator.load_ground_truth(labels).manifest.format == second
    assert (
        evaluator.evaluate(labels, tracks).sequences == evaluator.evaluate(truth, results).sequences
    )


def test_pngs_keep_their_ids_through_json_that_pycocotools_reads(convert):
    videos = {"cats": small_videos()["cats"] * 7}
    labels = as_zip(png_files(videos, step=5))

    as_tracks = convert(labels, "out.json", like=labels)
    back = convert(as_tracks, "out", like=labels)

    for one in json.loads(as_tracks.read_text()):
        assert (
            coco.decode(one["segmentations"][2]) == (videos["cats"][2] == one["instance_id"])
        ).all()
    images = [Image.open(back / f"cats/{5 * number:05}.png") for number in range(4)]
    assert images[0].mode == "P"
    np.testing.assert_array_equal(images, videos["cats"])


def test_json_keeps_scores_crowds_and_empty_tracks(convert):
    files = VIDEO_AP / "annotations.json", VIDEO_AP / "results.json"

    written = [convert(one, "out.json") for one in files]

    scores = [evaluator.evaluate(*pair, "youtube-vis").to_dict() for pair in (files, written)]
    assert scores[0] == scores[1]


def test_more_tracks_than_a_palette_has_get_16_bits(convert):
    tracks = [track("a", [box(*divmod(number, 30), 1, 1)]) for number in range(300)]

    labels = convert(as_json(dataset(tracks, {"a": 1})), "out")

    assert len(np.unique(Image.open(labels / "a/00000.png"))) == 301
    assert evaluator.evaluate(labels, as_json(tracks)).combined["HOTA"] == 1


@pytest.mark.parametrize(
    ("source", "target", "like", "cause"),
    [
        (as_json([track(3, [box(1, 1)]), track(3, [box(2, 2)])]), "png", None, "0 and 1 overlap"),
        (as_zip({"a/0.png": as_png([[1, 255]])}), "json", None, "void pixels"),
        (as_zip({"a/0.png": as_png([[1, 255]])}), "mots", None, "void pixels"),
        (as_zip({"a/0.png": as_png([[1001, 10_000]], "I;16")}), "json", None, "ignore regions"),
        (as_zip(png_files(small_videos(), step=5)), "mots", None, "frames with no labels"),
        (as_json(dataset([track(3, [box(1, 1)], iscrowd=1)], {3: 1})), "mots", None, "crowds"),
        (as_json([track("../a", [box(1, 1)])]), "mots", None, "no file can have"),
        (as_json([track(3, [box(1, 1)], category_id=10)]), "mots", None, "class 10 cannot"),
        (as_json([*small_submission(), track(9, [None])]), "png", TRUTH, "with no labels: 9"),
        (as_zip({"3.txt": mots_line(0, 1, 2, box(1, 1))}), "json", TRUTH, "lose 1 rows of class 2"),
        (as_zip({"a.txt": LINE, "b.txt": LINE}), "json", SPARSE, "with no labels: b"),
        (as_zip({"a.txt": LINE + "1" + LINE[1:]}), "json", SPARSE, "lose frames that have no"),
        (pngs("a/0", "a/5", "b/0"), "json", SPARSE, "with no labels: b"),
        (pngs("a/0", "a/1", "a/5"), "json", SPARSE, "a/1.png: converting would lose this frame"),
        (pngs("a/0", value=2001), "mots", pngs("a/0", value=1001), "lose the value 2001"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_would_be_lost_is_refused(convert, capsys, source, target, like, cause):
    assert convert(source, *TARGETS[target], like=like) is None
    assert cause in capsys.readouterr().err


def test_a_warning_is_no_loss_whatever_its_words(convert, capsys):
    tracks = [track(3, [box(1, 1)], instance_id="cat: ignored", score=one) for one in (0.2, 0.9)]
    tracks[1]["segmentations"] = [None]

    assert convert(as_json(tracks), "out.zip")
    warnings = capsys.readouterr().err
    assert "several tracks have instance_id cat: ignored" in warnings
    assert "scores are left out" in warnings


def test_json_takes_a_sequence_whose_name_no_file_can_have(convert):
    written = convert(as_json([track("val/a", [box(1, 1)])]), "out.json")

    assert json.loads(written.read_text())[0]["video_id"] == "val/a"


def test_it_overwrites_nothing(tmp_path, capsys):
    (path := tmp_path / "a.json").write_bytes(TRUTH)

    assert main([str(path), str(path)]) == 1
    assert "exists already" in capsys.readouterr().err


@pytest.mark.full
def test_kitti_scores_the_same_as_pngs(convert):
    folder = reference_data() / "kitti-mots"
    truth, results = folder / "gt/0014.txt", folder / "track_rcnn/0014.txt"

    labels = convert(truth, "out.zip")
    tracks = convert(results, "out.zip", like=labels)

    expected = evaluator.evaluate(truth, results).classes
    for pair in ((labels, tracks), (labels, results), (truth, tracks)):
        for name, rows in evaluator.evaluate(*pair).classes.items():
            assert rows["combined"] == pytest.approx(expected[name]["combined"], abs=1e-9)


def test_labels_keep_the_names_of_their_frames_through_json(convert):
    back = convert(convert(as_zip(png_files(small_videos(), step=5)), "out.json"), "out")

    assert sorted(path.stem for path in back.glob("dog/*")) == ["00000", "00005", "00010", "00015"]
