"""Importing, re-scoring and the demo, as processes."""

import resource
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.services import eventually, free_port
from tests.sites import write_bundle
from tests.support import as_json, small_submission, small_truth

pytestmark = pytest.mark.full


def run(site, *arguments, **options):
    line = [site.programs / "sischallenge", *map(str, arguments)]
    options |= {"env": site.environment, "cwd": site.folder, "stdin": subprocess.DEVNULL}
    return subprocess.run(line, capture_output=True, text=True, **options)


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_first_imports_at_once_take_turns_and_a_grave_one_needs_yes(request, blank_site, database):
    site = blank_site
    if database == "postgres":
        postgres = request.getfixturevalue("postgres")
        site.environment["DATABASE_URL"] = postgres.new_database("template0")
    bundle = write_bundle(site.folder / "bundle", phase={"daily_limit": 1})

    with ThreadPoolExecutor() as pool:
        done = list(pool.map(lambda _: run(site, "import_challenge", bundle), range(3)))
    refused = run(site, "import_challenge", write_bundle(bundle))

    assert [(one.returncode, one.stderr) for one in done] == [(0, "")] * 3
    assert (refused.returncode, "Daily limit of “Test”" in refused.stdout) == (1, True)
    assert site.query("SELECT daily_limit FROM challenges_phase") == [(1,)]


def test_an_import_on_a_full_disk_says_so_and_nothing_is_readable_by_others(blank_site):
    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**21, 2**21))

    site = blank_site
    (site.folder / "data").mkdir(mode=0o755)
    large = write_bundle(site.folder / "large", as_json(small_truth()).ljust(2**22))

    refused = run(site, "import_challenge", large, preexec_fn=fill_the_disk)

    assert (refused.returncode, "Traceback" in refused.stderr) == (1, False)
    assert "Nothing was imported: storage or database failed" in refused.stderr
    assert list(site.folder.glob("data/files/*/*")) == []
    assert run(site, "import_challenge", large, umask=0).returncode == 0
    assert not any(path.stat().st_mode & 0o077 for path in site.folder.glob("data/**/*"))


def test_the_demo_keeps_away_from_a_real_site(site):
    site.import_bundle()

    refused = run(site, "demo", "--port", free_port(), timeout=60)

    assert (refused.returncode, "This is a real site" in refused.stderr) == (1, True)
    assert site.query("SELECT * FROM accounts_user") == []


def test_several_celery_workers_switch_a_rescoring_exactly_once(site, postgres, redis):
    site.environment |= {"DATABASE_URL": postgres.new_database(), "REDIS_URL": redis.url}
    site.import_bundle()
    site.serve()
    site.celery("beat")
    site.celery("worker", "--concurrency", 4)
    tokens = [site.token(name) for name in ("alice", "bob")]
    uploads = [
        (token, site.upload(token, as_json(small_submission(shift)) + b" " * n))
        for shift, token in zip((0, 2), tokens, strict=True)
        for n in range(25)
    ]
    for token, response in uploads:
        site.outcome(token, response)
    site.query("""
        CREATE TABLE switches (results bigint);
        CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            INSERT INTO switches SELECT count(*) FROM challenges_result
            WHERE ground_truth_id = NEW.ground_truth_id;
            RETURN NEW;
        END $$;
        CREATE TRIGGER note AFTER UPDATE OF ground_truth_id ON challenges_phase
        FOR EACH ROW EXECUTE FUNCTION note()
    """)
    before = site.entries()

    site.import_bundle(truth=small_truth() | {"annotations": small_submission(2)})

    seen = []
    eventually(lambda: seen.append(site.entries()) or seen[-1] != before)
    assert [one["team"] for one in before + seen[-1]] == ["alice", "bob", "bob", "alice"]
    assert seen[-1] == site.entries()
    assert site.query("SELECT * FROM switches") == [(50,)]
