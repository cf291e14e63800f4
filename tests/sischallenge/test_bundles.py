import shutil
import zipfile

import pytest
import yaml
from django.core.management import CommandError, call_command

from sischallenge.challenges.models import Challenge, GroundTruth, Phase, Result
from tests.sischallenge.people import DIVISIONS, leaderboard, score_all
from tests.sites import write_bundle
from tests.support import ROOT, as_json, as_zip, box, dataset, mots_line, small_truth, track


def test_importing_again_updates_and_rescores_only_for_a_change(import_bundle, alice):
    import_bundle()
    alice.submit()

    assert import_bundle(title="Renamed", phase={"daily_limit": 4}).title == "Renamed"
    score_all()
    assert (Phase.objects.get().daily_limit, Result.objects.count()) == (4, 1)
    import_bundle(protocol="mousesis-2025")
    score_all()

    assert (leaderboard()["protocol"], Result.objects.count()) == ("mousesis-2025", 2)
    assert leaderboard()["entries"][0]["scores"]["IDF1"] == 1


def test_a_zipped_bundle_with_a_folder_of_mots_text(db, tmp_path, alice):
    line = mots_line(0, 1, 1, box(1, 1))
    folder = write_bundle(tmp_path / "bundle", phase={"ground_truth": "gt"})
    (folder / "gt").mkdir()
    (folder / "gt/0002.txt").write_text(line)

    call_command("import_challenge", shutil.make_archive(tmp_path / "b", "zip", tmp_path, "bundle"))
    call_command("import_challenge", folder)

    assert GroundTruth.objects.get().protocol == "mots"
    assert alice.submit(as_zip({"0002.txt": line}))["scores"]["combined"]["HOTA"] == 1


def test_ids_are_read_as_text(db, tmp_path):
    folder = write_bundle(tmp_path, dataset([], {"8": 1, "10": 1, "26": 1}))
    with (folder / "challenge.yaml").open("w") as file:
        file.write("slug: m\ntitle: 2025\nphases:\n- slug: t\n  ground_truth: labels.json\n")
        file.write("  private_sequences: [0010, 26]\n  closes:\n")

    call_command("import_challenge", folder)

    assert Phase.objects.get().private_sequences == ["10", "26"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"titel": "x"}, "unknown key `titel`. Did you mean `title`"),
        ({"phase": {"daily_limits": 1}}, "Did you mean `daily_limit`"),
        ({"phase": {"daily_limit": "many"}}, "phase test, daily_limit: Enter a whole number"),
        ({"phase": {"closes": "2025-05-23T23:59:59"}}, "has no time zone"),
        ({"phase": {"closes": "23.05.2025"}}, "is not a date and time"),
        (
            {"phase": {"opens": "2026-01-01 00:00Z", "closes": "2025-01-01 00:00 AoE"}},
            "must come after",
        ),
        ({"phase": {"private_sequences": [7]}}, "no sequence 7. It has 03, 12"),
        ({"phase": {"private_sequences": 3}}, "expected a list"),
        ({"phase": {"feedback": "all"}}, "not one of: rates, combined, full"),
        ({"phase": {"ground_truth": "other.json"}}, "other.json is missing"),
        ({"phase": {"ground_truth": "../outside.json"}}, "lies outside the bundle"),
        ({"truth": b"{"}, "ground_truth: Ground truth: labels.json, line 1"),
        ({"protocol": "kitti"}, "not one of: standard, mousesis-2025, mots"),
        ({"draft": "maybe"}, "expected true or false"),
        ({"slug": "two words"}, "slug: Enter a valid"),
        ({"phase": {"private_sequences": [3], "public_labels": True}}, "cannot be public"),
        ({"phase": {"sequences": [3], "public_labels": True}}, "sequences beyond this phase's"),
        ({"phase": {"published": [{"name": "x", "hota": 62, "citation": "y"}]}}, "not percent"),
        ({"downloads": [{"title": "Data", "file": "labels.json"}]}, "holds a phase's ground truth"),
        ({"downloads": [{"title": "All", "file": "."}]}, "is a folder"),
        (
            {
                "downloads": [{"title": "All", "file": "all.zip"}],
                "files": {"all.zip": as_zip({"notes.txt": "", "a/b.json": as_json(small_truth())})},
            },
            "holds a phase's ground truth",
        ),
        ({"phase": {"ground_truth": "x" * 300}}, "is missing"),
        ({"downloads": [{"title": "Data", "url": "javascript:alert(1)"}]}, "valid URL"),
        ({"pages": [{"slug": "a", "title": "A", "file": "/etc/hostname"}]}, "lies outside"),
        ({"divisions": [{"slug": "a", "title": "A"}] * 2}, "needs a slug of its own"),
        ({"phases": []}, "at least one"),
    ],
)
def test_a_bad_bundle_is_refused_whole(import_bundle, options, cause):
    with pytest.raises(CommandError) as error:
        import_bundle(**options)

    assert cause in str(error.value)
    assert not Challenge.objects.exists()


def test_a_link_does_not_lead_out_of_the_bundle(db, tmp_path):
    folder = write_bundle(tmp_path / "bundle", phase={"ground_truth": "gt"})
    (tmp_path / "secret.txt").write_text("secret")
    (folder / "gt").mkdir()
    (folder / "gt/0002.txt").symlink_to(tmp_path / "secret.txt")

    with pytest.raises(CommandError, match="lies outside the bundle"):
        call_command("import_challenge", folder)


def test_a_key_given_twice_is_refused(db, tmp_path):
    (tmp_path / "challenge.yaml").write_text("draft: true\ndraft: false\n")

    with pytest.raises(CommandError, match=r"(?s)`draft` occurs twice.*line 2"):
        call_command("import_challenge", tmp_path)


def test_an_export_imports_as_the_same_challenge(import_bundle, tmp_path, client):
    result = {
        "name": "Theirs",
        "division": "events",
        "scores": {"HOTA": 0.5},
        "citation": "A paper",
    }
    phase = {
        "closes": "2025-05-23T23:59:59-12:00",
        "daily_limit": 0,
        "private_sequences": ["03"],
        "published": [result],
    }
    import_bundle(
        title="Mäuse: 2025",
        terms="Be fair.\n\nBe kind.",
        approval=True,
        max_team_size=3,
        divisions=DIVISIONS,
        pages=[{"slug": "faq", "title": "FAQ", "file": "faq.md"}],
        downloads=[
            {"title": "Notes", "file": "notes.html"},
            {"title": "Data", "url": "https://example.org/"},
        ],
        files={"faq.md": b"**Ask** us", "notes.html": b"<b>notes</b>"},
        phase=phase,
    )

    def exported(name):
        call_command("export_challenge", "mice", tmp_path / name)
        with zipfile.ZipFile(tmp_path / name) as archive:
            return {entry: archive.read(entry) for entry in archive.namelist()}

    first = exported("first.zip")
    call_command("import_challenge", tmp_path / "first.zip")
    assert GroundTruth.objects.count() == 1
    Challenge.objects.all().delete()
    call_command("import_challenge", tmp_path / "first.zip")

    assert exported("second.zip") == first
    assert yaml.safe_load(first["challenge.yaml"])["phases"][0].items() >= phase.items()
    assert "<strong>Ask</strong>" in client.get("/challenges/mice/pages/faq/").text
    notes = client.get(Challenge.objects.get().downloads.first().get_absolute_url())
    assert (notes.getvalue(), notes["Content-Type"]) == (
        b"<b>notes</b>",
        "application/octet-stream",
    )


def test_the_example_names_its_missing_files_and_works_with_them(db, tmp_path, alice, client):
    folder = shutil.copytree(ROOT / "examples/sis-2025", tmp_path / "bundle")
    with pytest.raises(
        CommandError, match=r"(?s)val_annotations.json is missing.*test_annotations.json is missing"
    ):
        call_command("import_challenge", folder)
    for split, numbers in {"val": [3, 4, 12, 25], "test": [1, 7, 10, 16, 22, 26, 28, 32]}.items():
        lengths = {f"{number:02}": 2 for number in numbers}
        labels = dataset([track(name, [box(1, 1)] * 2) for name in lengths], lengths)
        (folder / f"labels/{split}_annotations.json").write_bytes(as_json(labels))

    call_command("import_challenge", folder)

    outcome = alice.submit(labels, challenge="sis-2025", division="events-only")
    assert list(outcome["scores"]["sequences"]) == ["10", "16", "22", "26", "28", "32"]
    board = leaderboard(challenge="sis-2025")
    assert (board["protocol"], board["entries"][0]["scores"]["HOTA"]) == ("mousesis-2025", 1)
    assert [one["hota"] for one in board["published"]] == [0.62, 0.57, 0.54, 0.54, 0.54, 0.43]
    assert "Not scored here" in client.get("/challenges/sis-2025/phases/test/leaderboard/").text
    assert client.get("/challenges/sis-2025/phases/development/labels/").status_code == 200
    assert client.get("/challenges/sis-2025/phases/test/labels/").status_code == 404


def test_a_key_that_is_left_out_returns_to_its_default(import_bundle):
    import_bundle(
        summary="\ud83d\udc2d", phase={"sequences": [3], "private_sequences": [3], "daily_limit": 1}
    )
    assert Challenge.objects.get().summary == "\N{MOUSE FACE}"

    phase = import_bundle().phases.get()

    assert (phase.sequences, phase.private_sequences, phase.daily_limit) == ([], [], None)
