"""A format, a family of metrics and a protocol are each one value and one line in a table."""

import io
import zipfile
from functools import partial

import numpy as np
import pytest

from evaluator.errors import Problems
from evaluator.formats import FORMATS
from evaluator.formats.contents import Contents
from evaluator.formats.format import SURE, Format, Instructions
from evaluator.geometry.rows import Rows
from evaluator.manifest import Manifest, Sequence
from evaluator.metrics import FAMILIES
from evaluator.metrics.family import Family, Metric, columns_of, count, share
from evaluator.protocols import PROTOCOLS, TRACKING, Columns, Protocol
from sischallenge.client import output
from tests.sischallenge.people import SUBMIT, leaderboard

BOARD = "/challenges/mice/phases/test/leaderboard"
SIZE = 1, 10


def read_dots(files, manifest=None, reading=None):
    """A line is `sequence column`: one pixel in the sequence's only frame."""
    dots = [line.split() for line in files[0].read().decode().splitlines()[1:]]
    sequences = tuple(Sequence(name, 1, SIZE) for name in dict(dots))
    manifest = manifest or Manifest("dots", "touching", sequences, {"1": "dot"})

    def rows(name):
        counts = [f"{column} 1" for sequence, column in dots if sequence == name]
        ids, zeros = np.arange(len(counts)), np.zeros(len(counts), int)
        return Rows(SIZE, zeros, ids, list(ids), zeros, counts, str, Problems(), Problems())

    return Contents(manifest, {one.id: partial(rows, one.id) for one in manifest.sequences}, 0)


def touch_values(total):
    touched, dots = columns_of(total)
    return share(touched, dots), dots - touched


DOTS = Format(
    "dots", "a list of dots", lambda files: SURE * files[0].read().startswith(b"DOTS"),
    read_dots, read_dots, lambda manifest: b"DOTS\n",
    lambda manifest: Instructions("A line for each dot.", "sequence column"),
    ".dots", (".dots",), r"\.dots$",
)  # fmt: skip
TOUCH = Family(
    {"Touch": Metric("The share of dots that are touched."), "Untouched": count("The others.")},
    lambda overlaps: np.array([len(set(overlaps.truth_masks)), overlaps.truth_count]),
    (2,),
    touch_values,
)


@pytest.fixture
def toys(monkeypatch):
    monkeypatch.setitem(FORMATS, "dots", DOTS)
    monkeypatch.setitem(FAMILIES, "touch", TOUCH)
    touching = Protocol("touching", 1, ("dots",), ("touch",), Columns(("Touch",)))
    monkeypatch.setitem(PROTOCOLS, "touching", touching)


def test_a_toy_format_and_family_reach_every_outlet(toys, import_bundle, organizer, alice, bob):
    import_bundle(truth=b"DOTS\na 1\na 2\nb 3\nb 4", protocol="touching")
    outcome = alice.submit(b"DOTS\na 1\nb 9")
    bob.submit(b"DOTS\na 1\na 2\nb 3")

    board = leaderboard()
    assert [(one["team"], one["scores"]) for one in board["entries"]] == [
        ("bob", {"Touch": 0.75}),
        ("alice", {"Touch": 0.25}),
    ]
    kit = zipfile.ZipFile(
        io.BytesIO(alice.browser.get("/challenges/mice/starter-kit.zip").getvalue())
    )
    assert kit.read("samples/test.dots") == b"DOTS\n"
    pages = [
        *(f"{BOARD}{end}" for end in ("/", ".csv", ".tex", "/records.svg")),
        *(f"/challenges/mice/{end}" for end in ("", "submissions/")),
        f"/submissions/{outcome['id']}/",
    ]
    texts = [alice.browser.get(page).text for page in pages]
    for page in (
        "/challenges/mice/phases/test/results/",
        "/challenges/mice/phases/test/results.tex",
        "/admin/challenges/submission/",
    ):
        texts.append(organizer.browser.get(page).text)
    texts += [
        output.leaderboard(board),
        output.submission(outcome, ""),
        kit.read("README.md").decode(),
    ]
    assert [("Touch" in text, "HOTA" in text) for text in texts] == [(True, False)] * len(texts)
    assert "The share of dots that are touched." in texts[0]
    assert "95% interval" in texts[0]
    assert "A line for each dot." in alice.browser.get(SUBMIT).text


def test_a_stored_result_stays_readable_when_its_protocol_gains_a_family(
    toys, challenge, alice, bob, monkeypatch
):
    before = alice.submit()
    columns = Columns((*TRACKING.headline, "Touch"))
    grown = Protocol("standard", 2, families=(*Protocol.families, "touch"), columns=columns)
    monkeypatch.setitem(PROTOCOLS, "standard", grown)

    assert "Touch" in bob.submit([])["scores"]["combined"]
    assert alice.read(before["id"]) == before
    for page in (f"{BOARD}/?sort=touch", f"{BOARD}.csv", f"/submissions/{before['id']}/"):
        assert alice.browser.get(page).status_code == 200
