"""Every input gives a score or `InvalidInput`. CONTRIBUTING.md says how to run this at length."""

import gzip
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask as coco

import evaluator
from tests.support import (
    as_json,
    as_zip,
    box,
    coco_list,
    coco_string,
    dataset,
    mots_line,
    mousesis_text,
    small_submission,
    small_truth,
    track,
)

SIZE = (5, 4)
PROTOCOLS = st.sampled_from(["standard", "mousesis-2025", "mots"])
MOTS = (
    mots_line(0, 1, 1, box(1, 1)) + mots_line(0, 9, 10, box(9, 9)) + mots_line(1, 1, 2, box(2, 2))
).encode()
SEQMAP = b"0 empty 0 3\n"
SEQINFO = b"[Sequence]\nseqLength=3\n"

pixels = st.lists(st.booleans(), min_size=20, max_size=20).map(lambda bits: np.reshape(bits, SIZE))
numbers = st.integers(-1, 22) | st.sampled_from([2**31, 2**32 + 3, 2**63, 2**64 + 5, 10**30])
cuts = st.lists(st.integers(0, 20), max_size=9).map(sorted)  # equal ones make empty runs
counts = st.one_of(
    pixels.map(coco_string),
    pixels.map(coco_list),
    pixels.map(mousesis_text),
    cuts.map(lambda at: np.diff([0, *at, 20]).tolist()),
    cuts.map(lambda at: " ".join(f"{a} {b - a}" for a, b in zip(at[::2], at[1::2], strict=False))),
    st.text("0123456789:;<?@OPQ_`no", max_size=12),
    st.text("0123456789 \t-", max_size=30),
    st.text(max_size=6),
    st.lists(numbers, max_size=6),
    st.lists(numbers, max_size=6).map(lambda values: " ".join(map(str, values))),
)
json_values = st.recursive(
    st.none() | st.booleans() | numbers | st.floats() | st.text(max_size=4),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["size", "counts", "id"]), inner)
    ),
    max_leaves=5,
)
insertions = st.binary(max_size=2) | st.sampled_from(
    [
        b"-",
        b" ",
        b"\n",
        b"0",
        b"9" * 20,
        b"9" * 5000,
        b"1e999",
        b"null",
        b"[",
        b"\\ud800",
        "²".encode(),
    ]
)


def score_or_refusal(truth, submission, protocol):
    try:
        report = evaluator.evaluate(truth, submission, protocol)
    except evaluator.InvalidInput as refusal:
        assert all(problem.isprintable() for problem in refusal.problems)
        return None
    assert all(math.isfinite(value) for value in report.combined.values())
    assert 0 <= report.combined["HOTA"] <= 1 + 1e-12
    return report


def painted(encoded):
    """A mask that the evaluator has accepted, decoded the slow way."""
    flat = np.zeros(20, bool)
    if isinstance(encoded, list):
        flat = np.repeat(np.arange(len(encoded)) % 2 == 1, encoded)
    elif " " in encoded:
        values = list(map(int, encoded.split()))
        for start, length in zip(values[::2], values[1::2], strict=True):
            flat[start : start + length] = True
    else:
        flat = coco.decode({"size": SIZE, "counts": encoded}).ravel(order="F") > 0
    return flat


@given(counts, counts, PROTOCOLS)
def test_any_counts(true, predicted, protocol):
    def tracks(encoded):
        return [track(1, [np.zeros(SIZE)] * 2, lambda _: encoded)]

    truth = dataset(tracks(true), {1: 2}, SIZE)
    report = score_or_refusal(as_json(truth), as_json(tracks(predicted)), protocol)

    if report and true and predicted and protocol != "mousesis-2025":
        one, other = painted(true), painted(predicted)
        iou = (one & other).sum() / max(1, (one | other).sum())
        passed = np.mean(iou >= np.arange(1, 20) / 20 - 1e-12)
        assert report.combined["DetRe"] == pytest.approx(passed)


def slots(node):
    for key in (
        range(len(node)) if isinstance(node, list) else node if isinstance(node, dict) else []
    ):
        yield node, key
        yield from slots(node[key])


@given(st.data(), json_values, PROTOCOLS)
def test_any_value_anywhere_in_json(data, value, protocol):
    documents = [small_truth(), small_submission()]
    places = list(slots(documents))
    node, key = places[data.draw(st.integers(0, len(places) - 1))]
    node[key] = value

    score_or_refusal(*map(as_json, documents), protocol)


def damaged(data, content):
    for _ in range(data.draw(st.integers(0, 2))):
        start = data.draw(st.integers(0, len(content)))
        inserted = data.draw(insertions)
        removed = data.draw(st.sampled_from([0, 1, len(inserted), 10_000]))
        content = content[:start] + inserted + content[start + removed :]
    return content


@given(
    st.data(), st.sampled_from([bytes, gzip.compress, lambda content: as_zip({"a.json": content})])
)
def test_damaged_json_and_archives(data, pack):
    score_or_refusal(as_json(small_truth()), damaged(data, pack(as_json(small_submission()))), None)


@given(
    st.data(), PROTOCOLS, st.sampled_from([{}, {"a.seqmap": SEQMAP}, {"0/seqinfo.ini": SEQINFO}])
)
def test_damaged_mots_text(data, protocol, lengths):
    truth = {name: damaged(data, content) for name, content in {"0.txt": MOTS, **lengths}.items()}

    score_or_refusal(as_zip(truth), as_zip({"0.txt": damaged(data, MOTS)}), protocol)
