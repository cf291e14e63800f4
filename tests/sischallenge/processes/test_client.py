"""The `sis` client against a real server."""

import json
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from sischallenge.client import cli, login
from tests.sischallenge.people import DIVISIONS
from tests.support import as_json, as_zip, box, mots_line, small_submission

pytestmark = pytest.mark.full

LINE = mots_line(0, 1, 1, box(1, 1))


@pytest.fixture(scope="module")
def site(shared_site):
    report = {"slug": "report", "title": "Report", "kind": "pdf"}
    shared_site.import_bundle(divisions=DIVISIONS, questions=[report], phase={"daily_limit": 2})
    shared_site.import_bundle(slug="cars", truth=as_zip({"0002.txt": LINE}))
    shared_site.serve()
    return shared_site


@pytest.fixture
def token(site, request):
    return site.token(request.node.name[-40:])["Authorization"].split()[1]


@pytest.fixture
def sis(site, token, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setenv("SIS_URL", site.url)
    monkeypatch.setenv("SIS_TOKEN", token)
    for shift in range(3):
        (tmp_path / f"{shift}.json").write_bytes(as_json(small_submission(shift)))

    def run(line):
        status = cli.main(line.split())
        output, errors = capsys.readouterr()
        return status, json.loads(output) if "--json" in line else output + errors

    return run


def as_listed(outcome):
    return outcome | {"scores": {"combined": outcome["scores"]["combined"]}}


def test_from_login_to_the_leaderboard(sis, site, token, monkeypatch):
    monkeypatch.delenv("SIS_URL")
    monkeypatch.delenv("SIS_TOKEN")
    assert "sis login" in sis("status")[1]
    assert sis(f"login {site.url} --token wrong")[0] == 1
    assert sis(f"login {site.url}/ --token {token} --json")[1]["url"] == site.url
    assert login.login_file().stat().st_mode & 0o077 == 0

    assert "--challenge: cars, mice" in sis("check 1.json")[1]
    assert sis("check 1.json --challenge mice --json") == (0, {"valid": True, "warnings": []})
    status, outcome = sis(
        "submit 1.json --challenge mice --division events --method M --wait --json"
    )

    hota = f"{100 * outcome['scores']['combined']['HOTA']:.2f}"
    assert (status, outcome["status"], outcome["division"]) == (0, "scored", "events")
    assert sis(f"status {outcome['id']} --json")[1] == outcome
    assert sis("status --json")[1][0] == as_listed(outcome)
    assert "--class: mouse." in sis("leaderboard --challenge mice --class cat")[1]
    board = "leaderboard --challenge mice"
    for line in ("status", f"status {outcome['id']}", board, f"{board} --class Mouse"):
        assert hota in sis(line)[1]
    monkeypatch.setenv("SIS_URL", "http://localhost:1")
    assert login.load() == ("http://localhost:1", "")


def test_a_bad_file_is_not_uploaded_and_a_refusal_is_explained(sis, tmp_path):
    (tmp_path / "bad.json").write_text("[")

    assert "truncated" in sis("submit bad.json --challenge mice --json")[1]["detail"]
    assert sis("status --json") == (0, [])
    assert [sis(f"submit {n}.json --challenge mice")[0] for n in (0, 1)] == [0, 0]
    status, text = sis("submit 2.json --challenge mice")
    assert (status, "daily limit" in text) == (1, True)


def test_answers_about_a_team_and_a_submission(sis, tmp_path):
    number = sis("submit 1.json --challenge mice --json")[1]["id"]
    (tmp_path / "a.pdf").write_bytes(b"%PDF-1.4")

    assert sis("answer --challenge mice affiliation=Lab --json")[1][0]["answer"] == "Lab"
    assert "not a PDF" in sis(f"answer --submission {number} report=1.json")[1]
    assert "No answer yet" in sis(f"answer --submission {number}")[1]
    assert "/answers/" in sis(f"answer --submission {number} report=a.pdf")[1]


def test_a_folder_of_mots_text_is_zipped(sis, tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run/0002.txt").write_text(LINE)

    assert sis("submit run --challenge cars --wait --json")[1]["scores"]["combined"]["HOTA"] == 1


def test_an_upload_whose_answer_is_lost_is_sent_again_with_the_same_key(sis, site, monkeypatch):
    keys = []

    class LosesTheFirstAnswer(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            answer = site.http.request(
                self.command, self.path, headers=self.headers.items(), content=body
            )
            if self.command == "POST":
                keys.append(self.headers["Idempotency-Key"])
                if len(keys) == 1:
                    return
            self.send_response(answer.status_code)
            self.end_headers()
            self.wfile.write(answer.content)

        do_POST = do_GET

    with HTTPServer(("127.0.0.1", 0), LosesTheFirstAnswer) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        monkeypatch.setenv("SIS_URL", f"http://127.0.0.1:{proxy.server_port}")
        status, outcome = sis("submit 1.json --challenge mice --wait --json")
        submissions = sis("status --json")[1]
        proxy.shutdown()

    assert (status, submissions) == (0, [as_listed(outcome)])
    assert keys == [keys[0]] * 2


def installed(site, line):
    """Its output, and the packages that it imported."""
    words = [sys.executable, "-X", "importtime", site.programs / "sis", *line.split()]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    return done.stdout, set(re.findall(r"\| +(\w+)$", done.stderr, re.MULTILINE))


def test_the_installed_command_imports_no_django_and_numba_only_to_validate(sis, site):
    output, packages = installed(site, "check 1.json --challenge mice")
    assert (output, packages & {"django", "numba"}) == ("1.json is valid.\n", {"numba"})

    number = sis("submit 1.json --challenge mice --wait --json")[1]["id"]
    for line in ("login", "status", f"status {number}", "leaderboard --challenge mice"):
        assert not installed(site, line)[1] & {"django", "numba"}, line


def test_a_leaderboard_redirected_under_a_legacy_code_page(sis, site, monkeypatch):
    sis("submit 1.json --challenge mice --method 鼠 --wait")
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")

    assert r"\u9f20" in installed(site, "leaderboard --challenge mice")[0]


def test_a_missing_extra_gets_its_command(sis, monkeypatch):
    monkeypatch.setitem(sys.modules, "h5py", None)
    monkeypatch.setattr("evaluator.check", lambda *_: __import__("h5py"))
    monkeypatch.setattr("sys.executable", "C:/My Kit/python.exe")

    status, text = sis("check 1.json --challenge mice")

    assert status == 1
    assert 'baselines. Run:\n  C:/"My Kit"/python.exe -m pip install "' in text
    assert '"h5py>=' in text
