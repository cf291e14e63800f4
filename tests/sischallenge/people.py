"""Users of the site, in the test's own process."""

import io
import re
import shutil
from datetime import UTC, datetime
from html import unescape
from html.parser import HTMLParser

import time_machine
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.test import Client

from sischallenge.accounts.models import User
from sischallenge.accounts.tokens import create_token
from sischallenge.challenges.domain.scoring import worker
from sischallenge.challenges.models import Challenge
from tests.support import ROOT, as_json, small_submission

ADMIN = "/admin/challenges/"
TEAM_PAGE = "/challenges/mice/team/"
SUBMIT = "/challenges/mice/phases/test/submit/"
DIVISIONS = [{"slug": "both", "title": "Events and frames"}, {"slug": "events", "title": "Events"}]


def form_of(row):
    return f"{ADMIN}{row._meta.model_name}/{row.pk}/change/"


def at(time):
    return time_machine.travel(datetime.fromisoformat(time).replace(tzinfo=UTC), tick=False)


def score_all():
    while worker.work_next():
        pass


def rank_all():
    while worker.rank_next():
        pass


def import_example(name, folder, labels):
    bundle = shutil.copytree(ROOT / "examples" / name, folder / name)
    for target, source in labels.items():
        (shutil.copytree if source.is_dir() else shutil.copy)(source, bundle / "labels" / target)
    call_command("import_challenge", bundle, stdout=io.StringIO())
    Challenge.objects.update(slug="mice")


def results_file(content=None, name="results.json"):
    content = small_submission() if content is None else content
    return SimpleUploadedFile(name, content if isinstance(content, bytes) else as_json(content))


def leaderboard(phase="test", challenge="mice", **query):
    return Client().get(f"/api/v1/challenges/{challenge}/phases/{phase}/leaderboard", query).json()


def ranking(*arguments, **query):
    return [entry["team"] for entry in leaderboard(*arguments, **query)["entries"]]


class Fields(HTMLParser):
    """What a browser would send of a page's forms, less their buttons and files."""

    def __init__(self, page):
        super().__init__()
        self.values, self._open = {}, None
        self.feed(page.text)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        kind, name = given.get("type"), given.get("name")
        if tag in ("textarea", "select"):
            self._open, self.values[name] = (tag, name), [""]
        elif tag == "option" and "selected" in given:
            self.values[self._open[1]] = [given["value"]]
        elif tag == "input" and name and kind not in ("submit", "file"):
            if name == "csrfmiddlewaretoken":
                self.values[name] = [given["value"]]
            elif kind != "checkbox" or "checked" in given:
                self.values.setdefault(name, []).append(
                    given.get("value", "on" * (kind == "checkbox"))
                )

    def handle_data(self, data):
        if self._open and self._open[0] == "textarea":
            self.values[self._open[1]] = [data.removeprefix("\n").replace("\n", "\r\n")]

    def handle_endtag(self, tag):
        if tag in ("textarea", "select"):
            self._open = None


def consequences(page):
    """The sentences of a page that asks, or else nothing."""
    listed = page.text.partition('id="consequences">')[2].partition("</ul>")[0]
    return " ".join(map(unescape, re.findall(r"<li>(.*?)</li>", listed, re.S)))


class Person:
    def __init__(self, name, **rights):
        self.user = User.objects.create_user(name, f"{name}@example.org", **rights)
        self.browser = Client()
        self.browser.force_login(self.user)
        self.api = Client(headers={"Authorization": f"Bearer {create_token(self.user, 'tests')}"})

    def upload(self, content=None, phase="test", challenge="mice", headers=None, **fields):
        address = f"/api/v1/challenges/{challenge}/phases/{phase}/submissions"
        return self.api.post(address, {"file": results_file(content), **fields}, headers=headers)

    def send(self, page, **changes):
        """Sends the form of a page that was opened before. None clears a checkbox."""
        fields = {
            name: one for name, one in (Fields(page).values | changes).items() if one is not None
        }
        return self.browser.post(page.wsgi_request.get_full_path(), fields)

    def edit(self, address, **changes):
        return self.send(self.browser.get(address), **changes)

    def confirm(self, page):
        assert consequences(page), page.text
        return self.send(page)

    def post(self, address, fields=None):
        """Posts to the admin, and confirms if it asks."""
        page = self.browser.post(address, fields)
        return self.send(page) if consequences(page) else page

    def read(self, number):
        return self.api.get(f"/api/v1/submissions/{number}").json()

    def submit(self, content=None, **options):
        """Upload, let a worker score, and read the outcome."""
        response = self.upload(content, **options)
        assert response.status_code == 202, response.text
        score_all()
        return self.read(response.json()["id"])

    def create_team(self, name, **fields):
        return self.browser.post(TEAM_PAGE, {"name": name, **fields}, follow=True)

    def invitation(self):
        return re.search(r"/challenges/mice/join/[\w-]+/", self.browser.get(TEAM_PAGE).text)[0]

    def join(self, member, **fields):
        return self.browser.post(member.invitation(), fields, follow=True)

    def leave(self):
        return self.browser.post(TEAM_PAGE + "leave/", follow=True)

    def change(self, number, **changes):
        return self.api.patch(f"/api/v1/submissions/{number}", changes, "application/json")
