"""MOTChallenge's boxes, under `mot` and `mot20`."""

import json
import tempfile
from pathlib import Path

import numpy as np
import pytest
import trackeval
from hypothesis import given
from hypothesis import strategies as st

import evaluator
from evaluator import limits
from tests.support import (
    as_json,
    as_zip,
    assert_same_scores,
    box,
    mots_line,
    png_files,
    reference_data,
    scoring_case,
    small_truth,
    track,
)

LABELS = "1,1,2,1,6,6,1,1,1\n2,1,3,1,6,6,1,1,1\n2,2,20,10,6,6,1,1,1\n3,1,4,1,6,6,1,1,1\n"
INFO = "[Sequence]\nname=a\nseqLength=3\nimWidth=30\nimHeight=20\n"
TRUTH = as_zip({"a/gt/gt.txt": LABELS, "a/seqinfo.ini": INFO})
RESULTS = "1,7,2,2,6,6,0.9,-1,-1,-1\n2,7,3,2,6,6,0.9,-1,-1,-1\n3,8,4,1,6,6,0.2,-1,-1,-1\n"


def score(text, truth=TRUTH, **options):
    return evaluator.evaluate(truth, as_zip({"a.txt": text}), **options).combined


def as_text(rows):
    return "".join(",".join(map(repr, row)) + "\n" for row in rows)


def by_trackeval(labels, results, length, benchmark):
    with tempfile.TemporaryDirectory() as folder:
        for name, text in {"gt/a/gt/gt.txt": labels, "runs/run/data/a.txt": results}.items():
            Path(folder, name).parent.mkdir(parents=True)
            Path(folder, name).write_text(text)
        quiet = {"PRINT_CONFIG": False}
        places = {"GT_FOLDER": f"{folder}/gt", "TRACKERS_FOLDER": f"{folder}/runs"}
        options = {"BENCHMARK": benchmark, "SKIP_SPLIT_FOL": True, "SEQ_INFO": {"a": length}}
        dataset = trackeval.datasets.MotChallenge2DBox(quiet | places | options)
        data = dataset.get_preprocessed_seq_data(dataset.get_raw_seq_data("run", "a"), "pedestrian")
    metrics = trackeval.metrics
    families = metrics.HOTA(), metrics.CLEAR(dict(quiet)), metrics.Identity(dict(quiet))
    return {name: np.mean(v) for one in families for name, v in one.eval_sequence(data).items()}


@given(
    st.integers(0, 2**32),
    st.sampled_from(["MOT15", "MOT17", "MOT20"]),
    st.sampled_from([1, 3, 12]),
    st.sampled_from([1, 0.1, 1e-7]),
)
def test_scores_equal_trackevals(seed, benchmark, most, grid):
    """Boxes on a coarse grid make ties, and IoUs right at a threshold."""
    random = np.random.default_rng(seed)

    def boxes():
        for frame in range(1, 6):
            for number in random.permutation(most + 1)[: random.integers(1, most + 1)].tolist():
                places = (random.uniform([-1, 0, 0, 2], [3, 2, 6, 5]) / grid).round() * grid
                yield [frame, number, *places.tolist()]

    classes = [-1] if benchmark == "MOT15" else [1] * 8 + [2, 3, 6, 7, 8, 12, 13]
    true = [[*row, int(random.random() < 0.9), int(random.choice(classes)), 1] for row in boxes()]
    twins = [[row[0], 50 + row[1], *row[2:6]] for row in true if random.random() < 0.4]
    labels, results = as_text(true), as_text([*row, 1] for row in [*boxes(), *twins])

    protocol = "mot20" if benchmark == "MOT20" else "mot"
    report = evaluator.evaluate(
        as_zip({"a/gt/gt.txt": labels}), as_zip({"a.txt": results}), protocol
    )

    expected = by_trackeval(labels, results, 5, benchmark)
    if report.by_class:
        ours = report.sequences["a"]
        assert ours == pytest.approx({name: expected[name] for name in ours}, abs=1e-9, rel=0)
    else:
        assert expected["CLR_FN"] == expected["CLR_FP"] == 0


@pytest.mark.full
def test_mpntrack_gets_its_published_scores(run):
    folder = reference_data() / "mot17"
    files = folder / "labels.zip", folder / "mpntrack.zip"

    report = evaluator.evaluate(*files)

    assert_same_scores(report.to_dict(), json.loads((folder / "expected.json").read_text()))
    assert "Cross-check passed" in run(*files, "--cross-check", "--sequences=MOT17-09-DPM")[2]


def test_the_example_is_perfect(run):
    status, table, notes = run(*scoring_case("mot-boxes"), "--cross-check")

    assert (status, "Protocol: mot." in table, "100.00" in table) == (0, True, True)
    assert "Cross-check passed" in notes


@pytest.mark.parametrize(
    "text",
    [
        RESULTS.replace(",", " "),
        RESULTS.replace(",", "  "),
        RESULTS.replace(",", ", "),
        RESULTS.replace(",", "\t").replace("\n", "\r\n"),
        RESULTS.replace(",", ";").replace(".", ","),
        RESULTS.replace(",-1", ""),
        RESULTS.replace("-1", "person"),
        RESULTS.replace(",0.9,-1,-1,-1", ""),
        RESULTS.replace("\n", ",\n\n,,,\n"),
        RESULTS.replace(",7,", ",7.0,").replace("\n", "\r"),
        "\ufeffMy tracker\nframe,id,x,y,w,h\n" + RESULTS + "# done",
        "".join(reversed(RESULTS.splitlines(keepends=True))).strip(),
        "\n".join(" ".join(f"{float(x):.18e}" for x in row.split(",")) for row in RESULTS.split()),
        "\n".join(",".join(f'"{x}"' for x in row.split(",")) for row in RESULTS.split()),
    ],
)
def test_text_as_people_save_it(text):
    assert score(text) == score(RESULTS)
    assert score(RESULTS)["IDSW"] == 1


def test_folders_as_they_are_downloaded():
    beside = {
        "a/det/det.txt": "1,-1,2,2,6,6,0.9",
        "a/gt/gt_val_half.txt": LABELS[:18],
        "a/img1/000001.jpg": "",
        "seqmaps/train.txt": "name\na",
        "splits_txt/train.txt": "a",
    }
    truth = as_zip({"train/a/gt/gt.txt": LABELS, "train/a/seqinfo.ini": INFO} | beside)
    results = {"run/data/a.txt": RESULTS, "run/pedestrian_summary.txt": "HOTA DetA\n1 2 3 4 5 6 7"}

    report = evaluator.evaluate(truth, as_zip(results))

    assert (report.combined, report.warnings) == (score(RESULTS), [])
    for one_sequence in ({"gt/gt.txt": LABELS, "seqinfo.ini": INFO}, {"gt.txt": LABELS}):
        assert score(RESULTS, as_zip(one_sequence)) == score(RESULTS)


def test_mot20_is_the_default_for_its_names():
    truth = evaluator.load_ground_truth(as_zip({"MOT20-01/gt/gt.txt": LABELS}))

    assert truth.manifest.protocol == "mot20"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("3,-1,4,1,6,6", "detections, and no tracks"),
        ("3,9,4,1,-6,6", "negative"),
        ("3,9,nan,1,6,6", "not finite"),
        ("3,9.5,4,1,6,6", "id must be a whole number"),
        ("0,9,4,1,6,6", "counts frames from 0"),
        ("4,9,4,1,6,6", "outside the range 1 to 3"),
        ("3,8,4,1,6,6", "id 8 occurs twice"),
        ("3,9,4,1,6", "cannot read `3,9,4,1,6`"),
        ('3,9,"4,5",1,6,6', "cannot read"),
        ("#N/A,9,4,1,6,6", "cannot read"),
    ],
)
def test_a_wrong_line_is_refused_with_its_number(line, cause):
    with pytest.raises(evaluator.InvalidInput, match=f"a.txt, line 5.*{cause}"):
        score(f"{RESULTS}\n{line}\n")


@pytest.mark.parametrize(
    ("truth", "files", "cause"),
    [
        (TRUTH, {"a.txt": "frame,id,x1,y1,x2,y2\n" + RESULTS}, "names other columns"),
        (TRUTH, {"a.txt": "id,frame,x,y,w,h\n" + RESULTS}, "names other columns"),
        (TRUTH, {"a.txt": ",frame,id,x,y,w,h\n" + RESULTS}, "index=False"),
        (TRUTH, {"a/det/det.txt": "1,-1,2,2,6,6,0.9"}, "detections in det/"),
        (TRUTH, {"a.txt": RESULTS + "3,9,4,1,6,6"}, "cut short"),
        (as_json(small_truth()), {"3.txt": RESULTS}, "is boxes, but this ground truth is JSON"),
        (as_zip({"a.txt": mots_line(1, 1, 1, box(1, 1))}), {"a.txt": "1,1,2,1,6,9"}, "needs masks"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_submission_is_refused_with_its_cause(truth, files, cause):
    with pytest.raises(evaluator.InvalidInput, match=cause):
        evaluator.evaluate(truth, as_zip(files))


@pytest.mark.parametrize("limit", ["BOXES_PER_FILE", "PAIRS"])
def test_limits(monkeypatch, limit):
    truth = evaluator.load_ground_truth(TRUTH)
    monkeypatch.setattr(limits, limit, 2)

    with pytest.raises(evaluator.InvalidInput, match="limit of 2 "):
        score(RESULTS, truth)


def test_a_least_score_applies_to_each_box():
    assert score(RESULTS, min_score=0.5) == score(RESULTS.rpartition("3,8")[0])


@pytest.mark.parametrize("truth", [TRUTH, as_zip({"a/gt/gt.txt": LABELS})], ids=["sized", "bare"])
def test_masks_count_as_their_boxes(truth, run, tmp_path):
    masks = [box(2, 2), box(2, 3), box(1, 4)]
    for one in masks:
        one[3:6, 5:7] = 0
    tracks = [track("a", [*masks[:2], 0 * masks[0]]), track("a", [None, None, masks[2]])]
    lines = "".join(mots_line(n + 1, n // 2, 2, one) for n, one in enumerate(masks))
    pngs = png_files({"a": [*masks[:2], 2 * masks[2]]}, first=1)

    for results in (as_json(tracks), as_zip({"a.txt": lines}), as_zip(pngs)):
        assert evaluator.evaluate(truth, results).combined == score(RESULTS)
    for name, content in {"truth": truth, "results": as_json(tracks)}.items():
        (tmp_path / name).write_bytes(content)
    assert "passed" in run(tmp_path / "truth", tmp_path / "results", "--cross-check")[2]


def test_the_diagnosis_works_on_boxes():
    diagnosis = evaluator.diagnose(TRUTH, as_zip({"a.txt": RESULTS}))

    errors = [(one.kind, one.first_frame, one.truth_id, one.track_id) for one in diagnosis.errors]
    assert sorted(errors) == [("miss", 2, 2, None), ("switch", 3, 1, 8)]
    mended = {
        "threshold": RESULTS,
        "identities": RESULTS.replace("3,8", "3,7"),
        "false": RESULTS,
        "misses": RESULTS + "2,9,20,10,6,6\n",
        "outlines": RESULTS.replace(",2,6,6", ",1,6,6"),
    }
    assert diagnosis.what_if == pytest.approx(
        {fix: score(one)["HOTA"] for fix, one in mended.items()}
    )
