"""Real servers of the tests' own, on free loopback ports."""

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
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import psycopg2
import redis
from aiosmtpd.controller import Controller


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def eventually(attempt, seconds=60, errors=()):
    """The first true result of `attempt`."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(*errors):
            if result := attempt():
                return result
        time.sleep(0.05)
    raise AssertionError(f"Still waiting after {seconds} s")


def program(name, also_in=""):
    found = shutil.which(name, path=os.environ["PATH"] + os.pathsep + also_in)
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
        command += ["-h", "127.0.0.1", "-k", self.folder]
        self.process = Process(command, self.folder / "log", **self.options)
        eventually(self.connect, errors=[psycopg2.OperationalError]).close()

    def stop(self):
        self.process.popen.send_signal(signal.SIGINT)  # a fast shutdown
        self.process.popen.wait()

    def url(self, database):
        return f"postgres://sis@127.0.0.1:{self.port}/{database}"

    def connect(self):
        return psycopg2.connect(self.url("postgres"))

    def new_database(self):
        name = f"site_{uuid4().hex}"
        connection = self.connect()
        connection.autocommit = True
        connection.cursor().execute(f"CREATE DATABASE {name}")
        connection.close()
        return self.url(name)


class Mailbox:
    """An SMTP server that keeps what it is sent."""

    def __enter__(self):
        self.messages = []
        self.controller = Controller(self, "127.0.0.1", free_port())
        self.controller.start()
        self.url = f"smtp://127.0.0.1:{self.controller.port}"
        return self

    def __exit__(self, *_):
        self.controller.stop()

    async def handle_DATA(self, server, session, envelope):
        self.messages.append(
            email.message_from_bytes(envelope.content, policy=email.policy.default)
        )
        return "250 OK"

    def link_for(self, address, containing):
        def find():
            text = " ".join(one.get_content() for one in self.messages if one["To"] == address)
            return re.search(rf"http\S*{containing}\S*", text)

        return eventually(find, 10)[0]
