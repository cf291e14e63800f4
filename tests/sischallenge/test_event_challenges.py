import io
import json
import shutil
import zipfile

import h5py
import pytest
from django.core.management import CommandError, call_command

import evaluator
from sischallenge.challenges.models import Challenge
from tests.sischallenge.people import leaderboard
from tests.support import as_npz


@pytest.mark.slow
def test_a_labelled_rig_becomes_a_challenge_that_takes_submissions(rig, alice, person):
    call_command("import_challenge", rig / "bundle", stdout=io.StringIO())
    assert Challenge.objects.filter(draft=True).update(draft=False) == 1
    with h5py.File(rig / "bundle/labels/park-002.h5") as file:
        ids = file["instance"][:]

    perfect = alice.submit(as_npz({"park-002": ids * 7}), challenge="park")
    short = alice.submit(as_npz({"park-002": ids[1:]}), challenge="park")

    assert perfect["scores"]["combined"]["HOTA"] == 1
    assert (short["status"], f"has {len(ids):,} events" in short["error"]) == ("rejected", True)
    assert leaderboard(challenge="park")["entries"][0]["team"] == "alice"
    page = alice.browser.get("/challenges/park/phases/test/submit/").text
    assert "results.npz" in page
    kit = zipfile.ZipFile(
        io.BytesIO(alice.browser.get("/challenges/park/starter-kit.zip").getvalue())
    )
    manifest = json.loads(kit.read("manifests/test.json"))
    assert evaluator.check(manifest, kit.read("samples/test.npz")) == []
    assert b'h5py.File("park-002.h5")' in kit.read("README.md")
    organizer = person("olga")
    Challenge.objects.get().organizers.add(organizer.user)
    diagnosis = organizer.browser.get(f"/submissions/{perfect['id']}/diagnosis/").text
    assert "Timeline" in diagnosis
    assert "walking" in diagnosis


def test_event_labels_cannot_be_offered_as_recordings(rig, db, tmp_path, monkeypatch):
    monkeypatch.setattr("evaluator.limits.SUBMISSION_BYTES", 1000)  # labels may be larger
    shutil.copytree(rig / "bundle", tmp_path / "bundle")
    shutil.make_archive(tmp_path / "bundle/recordings", "zip", rig / "bundle/labels")

    with pytest.raises(CommandError, match="holds a phase's ground truth"):
        call_command("import_challenge", tmp_path / "bundle")
