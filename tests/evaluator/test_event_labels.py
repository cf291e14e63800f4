import io
import zipfile
from collections import defaultdict

import numpy as np
import pytest
import trackeval
from hypothesis import given
from hypothesis import strategies as st

import evaluator
from evaluator.formats.packing import pack
from tests.evaluator.oracle import COMPARED, QUIET
from tests.support import as_json, as_npz, as_zip, event_labels, small_truth

TIMES = 7_000 + 5_000 * np.arange(20)
TRUE = np.array([1, 1, 0, 2, 2] * 4)
GIVEN = np.array([5, 5, 5, 9, 9] * 2 + [9, 9, 0, 5, 0] * 2)
TRUTH = as_zip({"03.h5": event_labels(TIMES, TRUE)})


def by_trackeval(t, true, given):
    """Its metric classes, with IoUs of Python sets."""
    windows = [(defaultdict(set), defaultdict(set)) for _ in range((t[-1] - t[0]) // 25_000 + 1)]
    names = [sorted(set(side) - {0}) for side in (true, given)]
    for event, (time, *ids) in enumerate(zip(t, true, given, strict=True)):
        for masks, known, number in zip(windows[(time - t[0]) // 25_000], names, ids, strict=True):
            if number:
                masks[known.index(number)].add(event)
    data = {"num_timesteps": len(windows), "similarity_scores": []}
    for index, side in enumerate(("gt", "tracker")):
        data[f"{side}_ids"] = [np.array(sorted(window[index]), int) for window in windows]
        data[f"num_{side}_ids"] = len(names[index])
        data[f"num_{side}_dets"] = sum(len(window[index]) for window in windows)
    for a, b in windows:
        ious = [len(a[i] & b[j]) / len(a[i] | b[j]) for i in sorted(a) for j in sorted(b)]
        data["similarity_scores"].append(np.reshape(ious, (len(a), len(b))))
    metrics, fields = trackeval.metrics, {}
    for family in (metrics.HOTA(), metrics.CLEAR(dict(QUIET)), metrics.Identity(dict(QUIET))):
        fields |= family.eval_sequence(data)
    return {name: float(np.mean(fields[name])) for name in COMPARED}


def assert_same_scores(found, expected):
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-9)


def scores(t, true, given):
    truth = as_zip({"a.h5": event_labels(t, true)})
    return evaluator.evaluate(truth, as_npz({"a": given})).sequences["a"]


@given(st.integers(0, 2**32), st.integers(1, 80), st.integers(1, 5), st.integers(1, 7))
def test_random_events_score_as_in_trackeval(seed, events, people, tracks):
    random = np.random.default_rng(seed)
    t = 123 + 5_000 * np.sort(random.integers(0, 40, events))
    true = random.integers(0, people, events)
    given = np.where(random.random(events) < 0.6, true, random.integers(0, tracks, events)) * 10**15

    assert_same_scores(scores(t, true, given), by_trackeval(t, true, given))


def test_a_long_sequence_scores_as_in_trackeval(monkeypatch):
    monkeypatch.setattr("evaluator.formats.events.masks.BLOCK", 100)
    monkeypatch.setattr("evaluator.formats.events.format.BLOCK", 77)
    random = np.random.default_rng(0)
    t = np.cumsum(random.choice([0, 200, 90_000], 5000, p=[0.5, 0.49, 0.01]))
    true = random.integers(0, 4, len(t))
    given = np.where(random.random(len(t)) < 0.8, true + t // 10**6, 0)

    assert_same_scores(scores(t, true, given), by_trackeval(t, true, given))


@pytest.mark.parametrize(
    "submission",
    [
        as_npz({"3": GIVEN.astype(np.uint8)}),
        as_npz({"03": GIVEN.astype(">i4")}),
        as_npz({"03": GIVEN.astype(np.float16)[:, None]}),
        as_zip({"run/results.npz": as_npz({"03": GIVEN}), "__MACOSX/._results.npz": b"litter"}),
    ],
)
def test_any_way_of_saving_gives_the_same_scores(submission):
    report = evaluator.evaluate(TRUTH, submission)

    assert report.protocol == "events"
    assert_same_scores(report.sequences["03"], by_trackeval(TIMES, TRUE, GIVEN))


def cut_short():
    array = zipfile.ZipFile(io.BytesIO(as_npz({"03": GIVEN}))).read("03.npy")
    return as_zip({"03.npy": array[:-8]})


@pytest.mark.parametrize(
    ("submission", "cause"),
    [
        (as_npz({"03": GIVEN[1:]}), r"shape is \(19,\), but the sequence has 20 events"),
        (as_npz({"03": GIVEN.reshape(2, 10)}), r"shape is \(2, 10\)"),
        (as_npz({"03": GIVEN - 1}), "event 12: the id is -1"),
        (as_npz({"03": GIVEN / 2}), "event 0: the id is 2.5"),
        (as_npz({"03": GIVEN * np.nan}), "the id is nan"),
        (as_npz({"03": GIVEN.astype(object)}), "holds object"),
        (as_npz({"arr_0": GIVEN}), "no names"),
        (as_npz({"04": GIVEN}), "wrong split"),
        (as_npz({"03": GIVEN, "3": GIVEN}), "several files"),
        (as_zip({"03.npy": b"\x93NUMPY\x01\x00\x03\x00{{("}), "no NumPy array"),
        (cut_short(), "cut short"),
        (b"[]", "one .npz"),
    ],
)
def test_a_bad_submission_is_refused_with_no_labels_at_hand(submission, cause):
    manifest = evaluator.load_ground_truth(TRUTH).manifest.to_dict()

    with pytest.raises(evaluator.InvalidInput, match=cause):
        evaluator.check(manifest, submission)


@pytest.mark.slow
def test_an_id_for_every_event_is_past_the_limit():
    with pytest.raises(evaluator.InvalidInput, match="window 0: there are more than"):
        scores(np.zeros(2000, int), np.ones(2000, int), np.arange(2000))
    events = np.arange(2_100_000)
    with pytest.raises(evaluator.InvalidInput, match="counted in each window"):
        scores(25 * events, events % 2, events % 1000 + 1)


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (event_labels(TIMES, None), "`instance` is missing"),
        (event_labels(TIMES, TRUE[1:]), "entries, but `x` has"),
        (event_labels(TIMES[::-1], TRUE), "falls at event 1"),
        (event_labels(TIMES / 1e6, TRUE), "whole microseconds"),
        (event_labels(TIMES * 10**9, TRUE), "must be microseconds"),
        (event_labels(TIMES, -TRUE), "the id is -1"),
        (event_labels(TIMES, TRUE)[:900], "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_ground_truth_is_refused(labels, cause):
    with pytest.raises(evaluator.InvalidInput, match=cause):
        evaluator.load_ground_truth(as_zip({"03.h5": labels}))


def test_a_protocol_must_fit_the_format():
    with pytest.raises(evaluator.InvalidInput, match="Use one of: events"):
        evaluator.evaluate(TRUTH, as_npz({"03": GIVEN}), "standard")
    with pytest.raises(evaluator.InvalidInput, match="cannot be scored by events"):
        evaluator.evaluate(as_json(small_truth()), b"[]", "events")


def test_the_command_scores_a_folder_and_diagnoses_it(run, tmp_path):
    folder = tmp_path / "labels"
    folder.mkdir()
    (folder / "README.txt").write_text("Two people.")
    for name, events in (("03", 20), ("missed", 7), ("empty", 0)):
        (folder / f"{name}.h5").write_bytes(event_labels(TIMES[:events], TRUE[:events]))
    np.savez(tmp_path / "results.npz", **{"03": GIVEN, "empty": GIVEN[:0]})
    options = "--cross-check", "--errors", "--report", tmp_path / "report.html"

    status, output, errors = run(folder, tmp_path / "results.npz", *options)

    assert status == 0
    assert "Cross-check passed" in errors
    assert "no tracks for sequence missed" in errors
    assert "switch" in output.lower()
    page = (tmp_path / "report.html").read_text()
    assert "Timeline" in page
    assert "Frame by frame" not in page
    packed = io.BytesIO()
    pack(folder, packed)
    assert len(evaluator.load_ground_truth(packed).manifest.sequences) == 3
