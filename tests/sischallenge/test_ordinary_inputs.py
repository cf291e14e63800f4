"""Other people's files, from the bundle to the page."""

import io
import shutil
import zipfile

import pytest
from django.core.management import call_command

from evaluator import cli
from tests.sischallenge.people import leaderboard
from tests.support import ROOT, TYPICAL, as_zip, box, dataset, scoring_case, track


@pytest.mark.parametrize(
    "case",
    [
        "empty-rle-means-absent",
        "many-categories-table",
        "video-without-length",
        "polygon-ground-truth",
        "coco-video-ground-truth",
    ],
)
def test_a_right_result_gets_100(import_bundle, alice, case):
    truth, results = scoring_case(case)
    import_bundle(truth=truth.read_bytes())

    outcome = alice.submit(results.read_bytes())

    assert (outcome["scores"]["combined"]["HOTA"], len(outcome["scores"]["classes"])) == (1, 1)
    assert len(alice.browser.get("/challenges/mice/phases/test/submit/").text) < 15_000


def test_results_counted_from_0_are_rejected(import_bundle, alice):
    truth, results = scoring_case("frames-from-0-no-seqinfo")
    import_bundle(truth=as_zip({"s/gt/gt.txt": (truth / "s/gt/gt.txt").read_bytes()}))

    outcome = alice.submit(as_zip({"s.txt": (results / "s.txt").read_bytes()}))

    assert "counts frames from 0" in outcome["error"]


@pytest.mark.parametrize(
    ("phase", "places"), [({}, []), ({"feedback": "full"}, ["b"]), ({"public_labels": True}, ["b"])]
)
def test_which_sequences_hold_a_class_is_a_label(import_bundle, alice, phase, places):
    mouse, rat = track("a", [box(1, 1)]), track("b", [box(1, 1)], category_id=2)
    false = track("a", [box(9, 9)], category_id=3)
    truth = dataset([mouse, rat], {"a": 1, "b": 1}, categories=["mouse", "rat", "vole", "shrew"])
    import_bundle(truth=truth, phase=phase)

    outcome = alice.submit([mouse, false])

    scores, page = outcome["scores"], alice.browser.get(f"/submissions/{outcome['id']}/").text
    assert list(scores["classes"]) == ["mouse", "rat", "vole"]
    assert list(scores["classes"]["rat"]["sequences"]) == places
    assert ("Class rat, by sequence" in page) == bool(places)
    assert (scores["combined"]["DetA"], scores["pooled"]["DetA"]) == pytest.approx((1 / 2, 1 / 3))
    assert '<th scope="row">Pooled</th><td class="number">57.74</td>' in page


def test_warnings_on_the_labels_do_not_reach_participants(import_bundle, alice):
    twins = [track("a", [box(1, 1)], id=7), track("a", [box(9, 9)], id=7)]
    import_bundle(truth=dataset(twins, {"a": 1}))

    assert alice.submit(twins)["warnings"] == []


def test_the_mousesis_example_needs_only_public_labels_and_is_fair(db, tmp_path, alice):
    folder = shutil.copytree(ROOT / "examples/mousesis", tmp_path / "bundle")
    shutil.copy(TYPICAL / "annotations.json", folder / "labels/val_annotations.json")
    call_command("import_challenge", folder)

    perfect = (TYPICAL / "annotations.json").read_bytes()
    alice.submit(perfect, challenge="mousesis", phase="development")

    assert leaderboard("development", "mousesis")["entries"][0]["scores"]["HOTA"] == 1


def test_the_kits_command_prints_the_sites_figure(
    import_bundle, alice, tmp_path, capsys, monkeypatch
):
    labels, results = (TYPICAL / name for name in ("annotations.json", "final_results.json"))
    import_bundle(
        truth=labels.read_bytes(), protocol="mousesis-2025", phase={"public_labels": True}
    )
    hota = alice.submit(results.read_bytes())["scores"]["combined"]["HOTA"]
    kit = alice.browser.get("/challenges/mice/starter-kit.zip").getvalue()
    zipfile.ZipFile(io.BytesIO(kit)).extractall(tmp_path / "kit")
    monkeypatch.chdir(tmp_path / "kit")
    shutil.copy(results, "RESULTS")

    readme = (tmp_path / "kit/README.md").read_text()
    words = readme.partition("`python -m evaluator labels")[2].partition("`")[0]
    cli.run(cli.build_parser("evaluate").parse_args(f"labels{words}".split()))

    assert capsys.readouterr().out.splitlines()[-1].split()[:2] == ["combined", f"{100 * hota:.2f}"]
