"""Challenges with PNG masks, and what J and F let participants see."""

import io
import json
import zipfile

import numpy as np
import pytest
from django.core.management import CommandError
from PIL import Image

from tests.sischallenge.people import SUBMIT, consequences, import_example, leaderboard
from tests.support import as_png, as_tar_gz, as_zip, png_files, reference_data, small_videos

PHASE = "/challenges/mice/phases/test/"
FILES = png_files(small_videos())
TRUTH, RESULTS = as_zip(FILES), as_zip(png_files(small_videos(shift=1)))


def unzipped(content):
    archive = zipfile.ZipFile(io.BytesIO(content))
    return {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.full
def test_the_example_with_the_real_labels(tmp_path, alice):
    folder = reference_data() / "davis-2017"
    archive = zipfile.ZipFile(folder / "labels.zip")
    archive.extractall(tmp_path / "val", [one for one in archive.namelist() if "india" not in one])
    import_example("davis", tmp_path, {"val": tmp_path / "val"})

    alice.submit((folder / "osvos.zip").read_bytes())

    expected = json.loads((folder / "expected.json").read_text())["davis"]["combined"]
    assert leaderboard()["entries"][0]["scores"] == pytest.approx(expected, abs=1e-9, rel=0)


def test_only_each_objects_first_mask_is_given_out(import_bundle, alice):
    import_bundle(truth=TRUTH, protocol="davis", phase={"private_sequences": ["cats"]})

    content = alice.browser.get(f"{PHASE}first-masks.zip").getvalue()

    masks = {
        name: np.asarray(Image.open(io.BytesIO(one))) for name, one in unzipped(content).items()
    }
    cats, dog = small_videos().values()
    np.testing.assert_equal(
        masks,
        {"cats/00000.png": cats[0], "cats/00001.png": cats[1] & 2, "dog/00000.png": dog[0]},
    )
    assert f"{PHASE}first-masks.zip" in alice.browser.get("/challenges/mice/").text
    kit = unzipped(alice.browser.get("/challenges/mice/starter-kit.zip").getvalue())
    assert kit["prompts/test/first-masks.zip"] == content
    assert alice.submit(kit["samples/test.zip"])["scores"]["combined"]["J"] == 0
    assert "first mask" in alice.browser.get(SUBMIT).text


@pytest.mark.parametrize(
    "options",
    [
        {"protocol": "davis-unsupervised"},
        {"protocol": "davis", "phase": {"opens": "2099-01-01T00:00:00Z"}},
    ],
)
def test_no_mask_is_given_out_otherwise(import_bundle, alice, options):
    import_bundle(truth=TRUTH, **options)

    assert alice.browser.get(f"{PHASE}first-masks.zip").status_code == 404
    kit = unzipped(alice.browser.get("/challenges/mice/starter-kit.zip").getvalue())
    assert not [name for name in kit if "first-masks" in name]
    manifest = alice.browser.get(f"/api/v1{PHASE}manifest").json()
    assert manifest == json.loads(kit["manifests/test.json"])
    assert not [one for one in manifest["sequences"] if "objects" in one]


def test_a_change_that_gives_out_first_masks_asks_first(import_bundle, organizer):
    challenge = import_bundle(truth=TRUTH)

    page = organizer.edit(f"/admin/challenges/challenge/{challenge.pk}/change/", protocol="davis")

    assert "Anyone can download each object's first mask" in consequences(page)


def test_a_download_may_hold_first_masks_and_no_later_ones(import_bundle):
    def offer(*names):
        files = {"data.zip": as_zip({f"Annotations/{name}": FILES[name] for name in names})}
        downloads = [{"title": "Data", "file": "data.zip"}]
        import_bundle(truth=TRUTH, protocol="davis", files=files, downloads=downloads)

    offer("cats/00000.png", "dog/00000.png")
    with pytest.raises(CommandError, match="holds a phase's ground truth"):
        offer("dog/00000.png", "dog/00002.png")


@pytest.mark.parametrize("pack", [as_zip, as_tar_gz])
def test_hidden_masks_are_recognized_however_they_are_saved(import_bundle, pack):
    some = png_files({"renamed": small_videos()["dog"][1::2]}, "L", first=7)
    files = {"data.bin": pack(some | {"logo.png": as_png([[1]], "RGB")})}

    with pytest.raises(CommandError, match="holds a phase's ground truth"):
        import_bundle(truth=TRUTH, files=files, downloads=[{"title": "Data", "file": "data.bin"}])


def test_what_comes_beside_box_labels_may_be_offered(import_bundle):
    beside = {"a/det/det.txt": "1,-1,2,2,6,6,0.9", "a/img1/000001.jpg": "picture"}
    truth, files = as_zip(beside | {"a/gt/gt.txt": "1,1,2,1,6,6,1,1,1"}), {"d.zip": as_zip(beside)}

    challenge = import_bundle(truth=truth, files=files, downloads=[{"title": "D", "file": "d.zip"}])

    assert challenge.downloads.count() == 1


def test_objects_and_the_diagnosis_go_to_those_who_may_see_the_labels(
    import_bundle, organizer, alice
):
    import_bundle(truth=TRUTH, protocol="davis", phase={"feedback": "full"})
    outcome = alice.submit(RESULTS)
    page = f"/submissions/{outcome['id']}/diagnosis/"

    assert "objects" not in outcome["scores"]
    assert alice.browser.get(page).status_code == 404
    assert list(organizer.read(outcome["id"])["scores"]["objects"]["cats"]) == ["1", "2"]
    import_bundle(truth=TRUTH, protocol="davis", phase={"public_labels": True})
    assert "objects" in alice.read(outcome["id"])["scores"]
    assert "J and F over time" in alice.browser.get(page).text


def test_the_ampersand_of_j_and_f_stays_text(import_bundle, organizer, alice):
    import_bundle(truth=TRUTH, protocol="davis")
    alice.submit(RESULTS)

    page = alice.browser.get(f"{PHASE}leaderboard/", {"sort": "J-Decay"}).text

    assert "?sort=J%26F" in page and "95% interval" in page
    for name in ("leaderboard.tex", "results.tex"):
        text = organizer.browser.get(PHASE + name).text
        assert r"J\&F" in text and "J&F" not in text
