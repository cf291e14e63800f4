import gzip
import subprocess

import pytest

from tests.sites import Site
from tests.support import as_json, small_submission

pytestmark = pytest.mark.full

RESULTS = gzip.compress(as_json(small_submission()))


def tables(site):
    names = ["challenges_submission", "challenges_result", "challenges_phase", "accounts_token"]
    return {name: site.query(f"SELECT * FROM {name} ORDER BY id") for name in names}


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("sqlite", "sqlite"),
        ("postgres", "postgres"),
        ("sqlite", "postgres"),
    ],
)
def test_a_restored_site_answers_as_before_and_carries_on(
    request, site, migrated, tmp_path_factory, source, target
):
    postgres = request.getfixturevalue("postgres") if target == "postgres" else None
    if source == "postgres":
        site.environment["DATABASE_URL"] = postgres.new_database()
    site.import_bundle(phase={"total_limit": 2, "closes": "2099-05-23 23:59:59 AoE"})
    site.serve()
    token = site.token("alice")
    outcome = site.outcome(token, site.upload(token, RESULTS, method="Mäuse"))
    backup = site.folder / "backup.zip"

    site.command("backup", backup)

    assert backup.stat().st_mode & 0o077 == 0
    with Site(tmp_path_factory.mktemp("restored")) as restored:
        if postgres:  # blank for a move from SQLite, and else migrated, as after a first start
            template = "template1" if source == target else "template0"
            restored.environment["DATABASE_URL"] = postgres.new_database(template)
        else:
            restored.start_from(migrated)
        restored.command("restore", backup)
        assert source != target or tables(restored) == tables(site)
        restored.serve()
        assert restored.submission(token, outcome["id"]) == outcome
        assert restored.entries() == site.entries()
        assert restored.outcome(token, restored.upload(token, b"[]"))["status"] == "scored"
        assert restored.upload(token, b"[ ]").status_code == 429
        [stored] = restored.query("SELECT file FROM challenges_submission WHERE id = 1")[0]
        assert (restored.folder / "data/files" / stored).read_bytes() == RESULTS
        with pytest.raises(subprocess.CalledProcessError):
            restored.command("restore", backup)
        assert len(restored.query("SELECT id FROM challenges_submission")) == 2


def test_a_backup_from_an_older_schema_is_migrated(site, tmp_path_factory):
    site.import_bundle()
    site.command("migrate", "socialaccount", "0004")
    site.command("backup", site.folder / "old.zip")

    with Site(tmp_path_factory.mktemp("restored")) as restored:
        restored.command("restore", site.folder / "old.zip")

        assert restored.query("SELECT slug FROM challenges_challenge") == [("mice",)]
        assert "[ ]" not in restored.command("showmigrations")


def test_a_backup_that_would_lack_a_file_does_not_replace_a_good_one(site):
    site.import_bundle()
    backup = site.folder / "backup.zip"
    site.command("backup", backup)
    good = backup.read_bytes()
    next(site.folder.glob("data/files/groundtruth/*/*")).unlink()

    with pytest.raises(subprocess.CalledProcessError):
        site.command("backup", backup)

    assert backup.read_bytes() == good
    assert "Wrote" in site.command("backup", backup, "--allow-missing")
