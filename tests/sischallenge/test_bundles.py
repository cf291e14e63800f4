import shutil

import pytest
from django.core.management import CommandError, call_command

from sischallenge.challenges.models import Challenge, GroundTruth, Phase, Result
from tests.sischallenge.people import leaderboard, score_all
from tests.sites import write_bundle
from tests.support import as_zip, box, dataset, mots_line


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
