"""Real servers of the tests' own, on free loopback ports."""

import asyncio
import email
import email.policy
import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPSConnection
from pathlib import Path
from urllib.parse import urlsplit
from uuid import uuid4

import boto3
import psycopg2
import redis
from aiosmtpd.controller import Controller
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from tests.support import ROOT

PATIENCE = 180  # seconds. Only a failing test waits so long, so it allows for a slow, busy machine.


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def eventually(attempt, seconds=PATIENCE, errors=()):
    """The first true result of `attempt`."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(*errors):
            if result := attempt():
                return result
        time.sleep(0.05)
    raise AssertionError(f"Still waiting after {seconds} s")


@contextmanager
def start_download(address, trust=None, **headers):
    """A response whose body is read only when the caller reads it."""
    parts = urlsplit(address)
    if trust:
        connection = HTTPSConnection(parts.netloc, timeout=PATIENCE, context=trust)
    else:
        connection = HTTPConnection(parts.netloc, timeout=PATIENCE)
    with closing(connection):
        connection.request("GET", parts.path, headers=headers)
        with connection.getresponse() as response:
            assert response.status == 200
            yield response


def program(name, also_in=""):
    found = shutil.which(
        name, path=os.pathsep.join([os.environ["PATH"], str(ROOT / ".tools/bin"), also_in])
    )
    assert found, f"{name} is not installed: see CONTRIBUTING.md."
    return found


class Process:
    """A program in a process group of its own, with its output in `log`."""

    def __init__(self, command, log, **options):
        self.log = Path(log)
        with self.log.open("ab") as output:
            self.popen = subprocess.Popen(
                list(map(str, command)),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                **options,
            )
        self.pid = self.popen.pid

    def output(self):
        return self.log.read_text()

    def send(self, number):
        with suppress(ProcessLookupError):
            os.killpg(self.pid, number)

    def stop(self, number=signal.SIGKILL):
        if self.popen.returncode is None:
            self.send(number)
            self.popen.wait()


class Service:
    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="sis-service-"))
        self.port = free_port()
        self.prepare()
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def prepare(self):
        pass

    def stop(self):
        self.process.stop()


class Redis(Service):
    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def start(self):
        command = [
            program("redis-server"),
            "--bind",
            "127.0.0.1",
            "--port",
            self.port,
            "--save",
            "",
        ]
        self.process = Process(command, self.folder / "log", cwd=self.folder)
        eventually(redis.Redis.from_url(self.url).ping, errors=[redis.ConnectionError])


class Postgres(Service):
    debian_folders = os.pathsep.join(
        map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"))[::-1])
    )

    def prepare(self):
        self.options = {"cwd": self.folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            self.options["user"] = "nobody"
            shutil.chown(self.folder, "nobody")
        command = [program("initdb", self.debian_folders), "-D", "data", "-U", "sis", "-A", "trust"]
        command += ["-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **self.options)

    def start(self):
        command = [program("postgres", self.debian_folders), "-D", "data", "-p", self.port]
        command += ["-h", "127.0.0.1", "-k", self.folder, "-c", "max_connections=300"]
        self.process = Process(command, self.folder / "log", **self.options)
        eventually(self.connect, errors=[psycopg2.OperationalError]).close()

    def stop(self):
        self.process.popen.send_signal(signal.SIGINT)  # a fast shutdown
        self.process.popen.wait()

    def url(self, database):
        return f"postgres://sis@127.0.0.1:{self.port}/{database}"

    def connect(self):
        return psycopg2.connect(self.url("postgres"))

    def new_database(self, template="template1"):
        name = f"site_{uuid4().hex}"
        connection = self.connect()
        connection.autocommit = True
        connection.cursor().execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        connection.close()
        return self.url(name)


class S3(Service):
    """SeaweedFS, with one bucket."""

    def prepare(self):
        self.environment = {
            "SIS_S3_BUCKET": "sis",
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.port}",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": "tests",
            "AWS_SECRET_ACCESS_KEY": "only-for-tests",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        self.command = [program("weed"), "server", "-s3", f"-dir={self.folder}", "-ip=127.0.0.1"]
        self.command += [
            "-ip.bind=127.0.0.1",
            f"-s3.port={self.port}",
            f"-s3.port.grpc={free_port()}",
        ]
        self.command += ["-s3.port.iceberg=0", "-master.volumeSizeLimitMB=64", "-volume.max=32"]
        self.command += [
            "-master.raftHashicorp",
            "-master.telemetry=false",
            "-volume.minFreeSpace=0",
        ]
        for part in ("master", "volume", "filer"):
            self.command += [f"-{part}.port={free_port()}", f"-{part}.port.grpc={free_port()}"]

    def start(self):
        self.process = Process(self.command, self.folder / "log", env=os.environ | self.environment)
        client = boto3.client(
            "s3",
            endpoint_url=self.environment["AWS_ENDPOINT_URL"],
            region_name="us-east-1",
            aws_access_key_id="tests",
            aws_secret_access_key="only-for-tests",
            config=Config(retries={"total_max_attempts": 1}),
        )

        def write():
            if not client.list_buckets()["Buckets"]:
                client.create_bucket(Bucket="sis")
            return client.put_object(Bucket="sis", Key="ready", Body=b"x" * 10_000)

        eventually(write, errors=[BotoCoreError, ClientError])


class Mailbox:
    """An SMTP server that keeps what it is sent."""

    delay = 0

    def __enter__(self):
        self.messages = []
        self.controller = Controller(self, "127.0.0.1", free_port())
        self.controller.start()
        self.url = f"smtp://127.0.0.1:{self.controller.port}"
        return self

    def __exit__(self, *_):
        self.controller.stop()

    async def handle_DATA(self, server, session, envelope):
        await asyncio.sleep(self.delay)
        self.messages.append(
            email.message_from_bytes(envelope.content, policy=email.policy.default)
        )
        return "250 OK"

    def link_for(self, address, containing):
        def find():
            text = " ".join(one.get_content() for one in self.messages if one["To"] == address)
            return re.search(rf"http\S*{containing}\S*", text)

        return eventually(find)[0]
