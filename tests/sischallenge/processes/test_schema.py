"""Schemathesis against our own API."""

import subprocess

import pytest

from tests.support import as_json, small_submission

CONFIG = """
[parameters]
"path.challenge" = "mice"
"path.phase" = "test"
"path.id" = 1
"""


@pytest.mark.full
@pytest.mark.parametrize("config", ["", CONFIG], ids=["any address", "real addresses"])
def test_no_request_gives_a_server_error_or_an_undocumented_answer(site, postgres, config):
    site.environment["DATABASE_URL"] = postgres.new_database()
    published = [{"name": "Theirs", "hota": 0.5, "citation": "A paper"}]
    site.import_bundle(phase={"daily_limit": 20, "published": published})
    site.serve()
    token = site.token("alice")
    site.outcome(token, site.upload(token, as_json(small_submission())))
    (site.folder / "schemathesis.toml").write_text(config)

    line = [site.programs / "schemathesis", "run", f"{site.url}/api/v1/openapi.json"]
    line += ["--header", f"Authorization: {token['Authorization']}", "--seed", "1"]
    line += ["--checks", "not_a_server_error,response_schema_conformance", "--max-examples", "20"]
    line += ["--phases", "coverage,fuzzing", "--generation-database", "none"]
    done = subprocess.run(line, cwd=site.folder, capture_output=True, text=True)

    assert done.returncode == 0, done.stdout + done.stderr
