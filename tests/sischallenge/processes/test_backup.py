import gzip
import subprocess

import pytest

from tests.sites import Site
from tests.support import as_json, small_submission

RESULTS = gzip.compress(as_json(small_submission()))
FULL = pytest.mark.full


def tables(site):
    names = ["challenges_submission", "challenges_result", "challenges_phase", "accounts_token"]
    return {name: site.query(f"SELECT * FROM {name} ORDER BY id") for name in names}


@pytest.mark.process
@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("sqlite", "sqlite"),
        pytest.param("postgres", "postgres", marks=FULL),
        pytest.param("sqlite", "postgres", marks=FULL),
    ],
)
def test_a_restored_site_answers_as_before_and_carries_on(
    request, site, tmp_path_factory, source, target
):
    def use(one, database):
        if database == "postgres":
            one.environment["DATABASE_URL"] = request.getfixturevalue("postgres").new_database()

    use(site, source)
    site.import_bundle(phase={"total_limit": 2, "closes": "2099-05-23 23:59:59 AoE"})
    site.serve()
    token = site.token("alice")
    outcome = site.outcome(token, site.upload(token, RESULTS, method="Mäuse"))
    backup = site.folder / "backup.zip"

    site.command("backup", backup)

    assert backup.stat().st_mode & 0o077 == 0
    with Site(tmp_path_factory.mktemp("restored")) as restored:
        use(restored, target)
        if source == target:  # a site that was started once, and is still empty
            restored.command("migrate")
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


@FULL
def test_a_backup_from_an_older_schema_is_migrated(site, tmp_path_factory):
    site.import_bundle()
    site.command("migrate", "socialaccount", "0004")
    site.command("backup", site.folder / "old.zip")

    with Site(tmp_path_factory.mktemp("restored")) as restored:
        restored.command("restore", site.folder / "old.zip")

        assert restored.query("SELECT slug FROM challenges_challenge") == [("mice",)]
        assert "[ ]" not in restored.command("showmigrations")


@FULL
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
