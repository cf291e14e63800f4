"""The commands of docker-compose.yml, as plain processes. No image is built."""

import json
import os
import secrets
import ssl
import subprocess
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.services import Process, eventually, free_port, program, start_download
from tests.support import ROOT, as_json, small_submission

pytestmark = pytest.mark.full


def compose_config(env_file):
    line = [program("docker-compose"), "--env-file", env_file, "config", "--format", "json"]
    return subprocess.run(
        line, cwd=ROOT, env={"PATH": os.environ["PATH"]}, capture_output=True, text=True
    )


def test_compose_has_no_default_secret():
    refused = compose_config(ROOT / "deploy/env.example")

    assert refused.returncode != 0
    assert "Set it in .env" in refused.stderr


@pytest.fixture
def deployed(site, postgres, redis):
    """The site behind its TLS proxy. Only addresses differ from the compose file's."""
    address = f"https://localhost:{free_port()}"
    values = {"SIS_BASE_URL": f"{address}/", "SIS_METRICS_TOKEN": "watcher"}
    values |= {name: secrets.token_hex(32) for name in ("SIS_SECRET_KEY", "POSTGRES_PASSWORD")}
    (site.folder / "env").write_text("".join(f"{name}={value}\n" for name, value in values.items()))
    site.services = json.loads(compose_config(site.folder / "env").stdout)["services"]
    site.environment |= {k: v for k, v in site.services["web"]["environment"].items() if v}
    site.environment |= {"DATABASE_URL": postgres.new_database(), "REDIS_URL": redis.url}
    site.environment |= {"SIS_HOST": "127.0.0.1", "SIS_PORT": str(site.port)}
    site.environment["PATH"] = f"{site.programs}{os.pathsep}{os.environ['PATH']}"

    site.server = site.start(*site.services["web"]["command"])
    eventually(lambda: is_healthy(site, "web"))
    proxy = site.services["proxy"]
    settings = proxy["environment"] | {
        "HOME": str(site.folder),
        "PATH": os.pathsep.join([str(Path(program("caddy")).parent), os.defpath]),
        "SIS_UPSTREAM": f"127.0.0.1:{site.port}",
        "SIS_HTTP_PORT": str(free_port()),
        "SIS_CADDY_OPTION": "default_bind 127.0.0.1",
    }
    caddyfile = proxy["volumes"][0]
    command = [
        word.replace("$$", "$").replace(caddyfile["target"], caddyfile["source"])
        for word in proxy["command"]
    ]
    site.processes.append(Process(command, site.folder / "caddy.log", env=settings))
    [authority] = eventually(lambda: list(site.folder.glob(".local/share/caddy/**/root.crt")))
    site.http.close()
    site.trust = ssl.create_default_context(cafile=authority)
    site.http = httpx.Client(base_url=address, verify=site.trust, trust_env=False, timeout=60)
    eventually(lambda: site.http.get("/healthz").is_success, errors=[httpx.TransportError])
    return site


def is_healthy(site, service):
    _, line = site.services[service]["healthcheck"]["test"]
    check = subprocess.run(
        line.replace("$$", "$"), shell=True, env=site.environment, capture_output=True
    )
    return check.returncode == 0


def test_an_upload_is_scored_and_every_service_reports_on_itself(deployed):
    site = deployed
    assert all("healthcheck" in service for service in site.services.values())
    assert [name for name, service in site.services.items() if "ports" in service] == ["proxy"]
    assert "no issues (3 silenced)" in site.command("check", "--deploy", "--fail-level", "WARNING")
    site.import_bundle()
    token = site.token("alice")

    def metrics():
        text = site.http.get("/metrics", headers={"Authorization": "Bearer watcher"}).text
        samples = (one for family in text_string_to_metric_families(text) for one in family.samples)
        return {(one.name, *one.labels.values()): one.value for one in samples}

    assert site.upload({"Authorization": "Bearer wrong"}, b" " * 14_000_000).status_code == 401
    response = site.upload(token, as_json(small_submission()))
    assert (metrics()["sis_queue_length",], metrics()["sis_queue_age_seconds",] > 0) == (1, True)
    assert not is_healthy(site, "beat")
    worker, _ = (site.start(*site.services[name]["command"]) for name in ("worker", "beat"))

    assert site.outcome(token, response)["status"] == "scored"
    eventually(lambda: is_healthy(site, "worker") and is_healthy(site, "beat"))
    assert metrics()["sis_scoring_seconds_count",] == metrics()["sis_submissions", "scored"] == 1
    assert metrics()["sis_queue_length",] == 0
    assert site.http.get("/metrics", headers=token).status_code == 401
    [line] = [line for line in worker.output().splitlines() if "is scored" in line]
    assert json.loads(line).items() >= {"levelname": "INFO", "submission": 1}.items()
    headers = site.http.get("/accounts/login/").headers
    assert "default-src 'self'" in headers["Content-Security-Policy"]
    assert "unsafe" not in headers["Content-Security-Policy"]
    assert "max-age" in headers["Strict-Transport-Security"]
    assert "Secure" in headers["Set-Cookie"]


def test_rate_limits_hold_across_processes_and_go_by_the_real_client(deployed):
    """Each request has a connection of its own, so both web processes get some."""
    site = deployed
    site.http.get("/accounts/login/")

    def post(client, path, number):
        token = site.http.cookies["csrftoken"]
        fields = {"csrfmiddlewaretoken": token, "email": f"{number}@example.org"}
        headers = {"Origin": site.environment["SIS_BASE_URL"][:-1], "Cookie": f"csrftoken={token}"}
        headers |= {"X-Forwarded-For": f"192.0.2.{number}", "X-Forwarded-Proto": "https"}
        return client.post(f"/accounts/{path}/", data=fields, headers=headers).status_code

    for path, allowed in {"login": 30, "signup": 20, "password/reset": 20}.items():
        statuses = [post(site.http, path, number) for number in range(allowed + 1)]
        assert statuses.index(429) == allowed
        with httpx.Client(base_url=site.url, trust_env=False) as proxy_for_another_client:
            assert post(proxy_for_another_client, path, 99) in (200, 302)


def test_pages_answer_while_200_readers_stall_and_a_download_resumes(deployed):
    site, recording = deployed, os.urandom(30_000_000)
    site.import_bundle(files={"a.bin": recording}, downloads=[{"title": "Data", "file": "a.bin"}])
    address = str(site.http.base_url.join("/challenges/mice/downloads/1/"))

    with ExitStack() as stack:
        readers = [stack.enter_context(start_download(address, site.trust)) for _ in range(200)]

        assert site.http.get("/challenges/mice/phases/test/leaderboard/").status_code == 200
        assert site.upload(site.token("alice"), as_json(small_submission())).status_code == 202
        rest = {"Range": "bytes=1000-", "If-Range": readers[0].headers["ETag"]}
        assert readers[0].read(1000) + site.http.get(address, headers=rest).content == recording
