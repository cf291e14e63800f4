import pytest

import evaluator
from tests.support import as_zip, box, mots_line

CAR, PEDESTRIAN, IGNORE = 1, 2, 10
TRUTH = (
    mots_line(1, 1001, CAR, box(1, 1))
    + mots_line(1, 10000, IGNORE, box(10, 10, 10, 10))
    + mots_line(2, 1001, CAR, box(1, 2))
)
RESULT = mots_line(1, 5, CAR, box(2, 1)) + mots_line(2, 5, CAR, box(2, 2))


def score(result, truth_files=None, **options):
    truth = as_zip(truth_files or {"0002.txt": TRUTH})
    files = result if isinstance(result, dict) else {"0002.txt": result}
    return evaluator.evaluate(truth, as_zip(files), **options)


@pytest.mark.parametrize(
    "result",
    [
        RESULT.replace("\n", "\r\n"),
        RESULT.replace("\n", "\r"),
        RESULT.replace("\n", "  \n\n"),
        RESULT.replace(" ", "\t"),
        RESULT.replace(" ", ","),
        RESULT.replace(" ", ", "),
        RESULT.replace(" ", ";"),
        RESULT.replace(" 5 ", " 5.0 "),
        RESULT.rstrip(),
        "\ufeff" + RESULT,
        "Results of run 4\nframe id class height width rle\n" + RESULT + "# the end\n",
        {"run/data/2.TXT": RESULT, "run/README.txt": "Hello", "__MACOSX/._2.TXT": "x"},
    ],
)
def test_spellings_of_one_file_score_the_same(result):
    report = score(result)

    assert report.to_dict() == score(RESULT).to_dict()
    assert (report.combined["CLR_TP"], report.warnings) == (2, [])


def test_classes_that_the_truth_lacks_are_ignored_with_a_warning():
    others = mots_line(1, 6, PEDESTRIAN, box(2, 1)) + mots_line(1, 7, IGNORE, box(2, 1))
    report = score(RESULT + others)

    assert list(report.classes) == ["car"]
    assert report.combined == score(RESULT).combined
    assert "ignored 2 rows of class 2, 10" in report.warnings[0]


@pytest.mark.parametrize(("left", "false_masks"), [(7, 1), (8, 0)])
def test_only_more_than_half_inside_an_ignore_region_drops_a_mask(left, false_masks):
    result = RESULT + mots_line(1, 6, CAR, box(12, left))

    assert score(result).combined["CLR_FP"] == false_masks
    assert score(result, protocol="standard").combined["CLR_FP"] == 1


def test_without_lengths_a_late_prediction_is_a_false_one():
    assert score(RESULT + mots_line(900, 5, CAR, box(2, 2))).combined["CLR_FP"] == 1


@pytest.mark.parametrize(
    ("truth_files", "frame", "cause"),
    [
        ({"0002.txt": TRUTH, "val.seqmap": "0002 empty 000000 000004\n"}, 5, "range 0 to 4"),
        ({"2/gt/gt.txt": TRUTH, "2/seqinfo.ini": "[Sequence]\nseqLength=4\n"}, 5, "range 1 to 4"),
        ({"2/gt/gt.txt": TRUTH, "2/seqinfo.ini": "[Sequence]\nseqLength=4\n"}, 0, "count from 1"),
    ],
)
def test_stated_lengths_bound_the_frames(truth_files, frame, cause):
    assert score(RESULT + mots_line(4, 5, CAR, box(2, 2)), truth_files).combined["CLR_FP"] == 1
    with pytest.raises(evaluator.InvalidInput, match=cause):
        score(RESULT + mots_line(frame, 5, CAR, box(2, 2)), truth_files)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (mots_line(2, 5, CAR, box(12, 12)), "occurs twice in the frame"),
        (mots_line(2, 6, CAR, box(3, 3)), "overlaps another"),
        (mots_line(2, 6, CAR, box(3, 3).T), "swapped"),
        (mots_line(-1, 6, CAR, box(3, 3)), "outside the range"),
        ("2 6 1 20 30 55\n", "do not add up"),
        ("2 6 1 20 30\n", "cannot read `2 6 1 20 30`"),
        ("2 6 100 200 50 60 1 -1 -1 -1\n", "cannot read"),
        ("2.5 6 1 20 30 hb0\n", "cannot read"),
        ("#N/A 6 1 20 30 hb0\n", "cannot read"),
        ("nan 6 1 20 30 hb0\n", "cannot read"),
    ],
)
def test_a_bad_line_is_refused_with_place_and_cause(line, cause):
    with pytest.raises(evaluator.InvalidInput, match=r"0002\.txt, line 3") as error:
        score(RESULT + line)

    assert cause in str(error.value)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"0002.txt": "this is not a result"}, "cannot read"),
        ({"0002.txt": "n/a" + RESULT[1:]}, "line 1: cannot read"),
        ({"0003.txt": RESULT}, "wrong split"),
        ({"a/0002.txt": RESULT, "b/0002.txt": RESULT}, "a/0002.txt and b/0002.txt"),
        ({"results.csv": RESULT}, "one SEQUENCE.txt for each of 0002"),
    ],
)
def test_a_bad_archive_is_refused(files, cause):
    with pytest.raises(evaluator.InvalidInput, match=cause):
        score(files)


def test_overlapping_ground_truth_is_refused_under_mots_only():
    truth = {"0002.txt": TRUTH + mots_line(2, 1002, CAR, box(2, 2))}

    with pytest.raises(evaluator.InvalidInput, match=r"Ground truth: Sequence 0002, frame 2"):
        score(RESULT, truth)
    assert score(RESULT, truth, protocol="standard").combined["CLR_FN"] == 1


def test_the_manifest_does_not_tell_the_last_labelled_frame():
    manifest = evaluator.load_ground_truth(as_zip({"0002.txt": TRUTH})).manifest

    assert manifest.to_dict()["sequences"] == [
        {"id": "0002", "length": None, "size": [20, 30], "first_frame": 0}
    ]
