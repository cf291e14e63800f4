"""A whole site as real processes, started by the commands that the docs give."""

import hashlib
import os
import secrets
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import httpx
import psycopg2
import yaml

from tests.services import PATIENCE, Process, eventually, free_port
from tests.support import as_json, small_truth


def write_bundle(folder, truth=None, phase=None, files=None, **challenge):
    """A challenge `mice` with one phase `test`, unless told otherwise."""
    folder.mkdir(exist_ok=True)
    for name, content in {"labels.json": truth or small_truth(), **(files or {})}.items():
        (folder / name).write_bytes(content if isinstance(content, bytes) else as_json(content))
    phases = [{"slug": "test", "title": "Test", "ground_truth": "labels.json", **(phase or {})}]
    manifest = {"slug": "mice", "title": "Mice", "phases": phases, **challenge}
    (folder / "challenge.yaml").write_text(yaml.safe_dump(manifest))
    return folder


class Site:
    def __init__(self, folder, programs=Path(sys.executable).parent, **settings):
        self.folder, self.programs, self.port = folder, programs, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        own = ("SIS_", "DJANGO_", "DATABASE_URL", "REDIS_URL", "EMAIL_URL", "AWS_")
        self.environment = {
            name: value for name, value in os.environ.items() if not name.startswith(own)
        }
        self.environment |= {"SIS_DATA_DIR": str(folder / "data"), "SIS_BASE_URL": self.url}
        self.environment |= settings
        self.processes = []
        self.http = httpx.Client(base_url=self.url, timeout=PATIENCE, trust_env=False)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.http.close()
        for process in self.processes:
            process.stop()
            print(process.output())

    def command(self, *arguments):
        line = [self.programs / "sischallenge", *map(str, arguments)]
        return subprocess.check_output(line, env=self.environment, cwd=self.folder, text=True)

    def start(self, program, *arguments):
        log = self.folder / f"{program}-{len(self.processes)}.log"
        line = [self.programs / program, *arguments]
        self.processes.append(Process(line, log, env=self.environment, cwd=self.folder))
        return self.processes[-1]

    def serve(self, command="serve"):
        self.server = self.start("sischallenge", command, "--port", self.port)
        eventually(lambda: "Serving" in self.server.output() or self.server.popen.poll())
        assert self.http.get("/").is_success
        return self.server

    def celery(self, *arguments):
        return self.start("celery", "-A", "sischallenge.celery", *arguments)

    def start_from(self, database):
        """Copies in a migrated SQLite file, which spares the first command seconds."""
        (self.folder / "data").mkdir(mode=0o700)
        shutil.copy(database, self.folder / "data")
        return self

    def query(self, sql):
        """Goes to the site's database directly."""
        if url := self.environment.get("DATABASE_URL"):
            connection = psycopg2.connect(url)
        else:
            file = Path(self.environment["SIS_DATA_DIR"], "db.sqlite3")
            connection = sqlite3.connect(file, timeout=PATIENCE)
        with closing(connection), connection:
            cursor = connection.cursor()
            cursor.execute(sql)
            return cursor.fetchall() if cursor.description else []

    def import_bundle(self, **options):
        self.command("import_challenge", "--yes", write_bundle(self.folder / "bundle", **options))

    def token(self, username):
        """Adds the rows that `create_token --create-user` does, without starting Django."""
        token = secrets.token_hex()
        self.query(f"""
            INSERT INTO accounts_user (username, password, email, first_name, last_name,
                is_active, is_staff, is_superuser, date_joined)
            VALUES ('{username}', '!', '', '', '', TRUE, FALSE, FALSE, CURRENT_TIMESTAMP)
            ON CONFLICT DO NOTHING
        """)
        self.query(f"""
            INSERT INTO accounts_token (user_id, name, digest, created_at)
            SELECT id, 'tests', '{hashlib.sha256(token.encode()).hexdigest()}', CURRENT_TIMESTAMP
            FROM accounts_user WHERE username = '{username}'
        """)
        return {"Authorization": f"Bearer {token}"}

    def upload(self, headers, content, phase="mice/phases/test", **fields):
        address = f"/api/v1/challenges/{phase}/submissions"
        return self.http.post(address, headers=headers, files={"file": content}, data=fields)

    def submission(self, headers, number):
        return self.http.get(f"/api/v1/submissions/{number}", headers=headers).json()

    def outcome(self, headers, response):
        assert response.status_code == 202, response.text

        def finished():
            found = self.submission(headers, response.json()["id"])
            return found["status"] not in ("queued", "running") and found

        return eventually(finished)

    def entries(self, phase="mice/phases/test"):
        return self.http.get(f"/api/v1/challenges/{phase}/leaderboard").json()["entries"]
