"""A challenge as a static site. It follows a visitor's links, and keeps what the views answer."""

import html
import re
import zipfile
from collections import deque
from pathlib import Path, PurePosixPath
from typing import IO, Any
from urllib.parse import parse_qsl, urlencode, urljoin, urlsplit

from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from django.contrib.staticfiles import finders
from django.http import Http404
from django.test import RequestFactory
from django.urls import resolve
from django.utils.text import slugify

from sischallenge.challenges.domain.leaderboards import entries, intervals
from sischallenge.challenges.domain.refusals import Refusal
from sischallenge.challenges.models import Challenge

PARTS = ("division", "class", "answer")
VIEWS: dict[str, tuple[str, ...]] = {  # with the parameters that make another file
    "challenge": (), "news": (), "terms": (), "page": (), "download": (), "labels": (),
    "first_masks": (), "answer_file": (), "leaderboard": (*PARTS, "page"), "entry": ("page",),
    "chart": PARTS[:2], "leaderboard_file": PARTS[:2], "sequences_file": PARTS[:1],
}  # fmt: skip
LINK = re.compile(r' (href|src)="([^"]*)"(?=[^<>]*>)')
STATIC = ("base.css", "components.css", "logo.svg", "runs.svg")


def write(challenge: Challenge, target: IO[bytes]) -> None:
    if challenge.draft:
        raise Refusal("Visitors see nothing of a draft, so its archive would be empty.")
    for phase in challenge.phases.all():
        entries.refresh(phase)
    while phase := intervals.due().filter(challenge=challenge).first():  # type: ignore[assignment]
        intervals.resample_some(phase)
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        for name in STATIC:
            archive.writestr(name, Path(str(finders.find(f"sischallenge/{name}"))).read_bytes())
        _Crawl(challenge, archive).run()


class _Crawl:
    def __init__(self, challenge: Challenge, archive: zipfile.ZipFile) -> None:
        self.home, self.archive = challenge.get_absolute_url(), archive
        self.names: dict[str, str | None] = {}  # by address
        self.waiting: deque[tuple[str, str, str]] = deque()  # address, name and text

    def run(self) -> None:
        self._file_for(self.home)
        while self.waiting:
            self._write_text(*self.waiting.popleft())

    def _write_text(self, address: str, name: str, text: str) -> None:
        def relink(link: re.Match[str]) -> str:
            """A link to what only a server can do becomes plain text."""
            given = html.unescape(link[2])
            url = urlsplit(urljoin(settings.BASE_URL + address, given))
            if given.startswith("#") or url.netloc != urlsplit(settings.BASE_URL).netloc:
                return f' {link[1]}="{html.escape(given if given[0] == "#" else url.geturl())}"'
            name = self._file_for(url.path, url.query)
            return f' {link[1]}="{name}"' if name else ""

        if name.endswith(".html"):
            text = LINK.sub(relink, text)
        else:
            reports = f'(?:{re.escape(settings.BASE_URL)}|(?<="))(/answers/[0-9]+/)'
            text = re.sub(reports, lambda link: self._file_for(link[1]) or link[0], text)
        self.archive.writestr(name, text)

    def _file_for(self, path: str, query: str = "") -> str | None:
        if path.startswith(settings.STATIC_URL):
            return name if (name := PurePosixPath(path).name) in STATIC else None
        path = self.home if path == "/" else path
        try:
            view = resolve(path)
            if view.url_name not in VIEWS or not path.startswith((self.home, "/answers/")):
                return None
            if not (address := _one_part(path, query, VIEWS[view.url_name])):
                return None
            if address not in self.names:
                request: Any = RequestFactory().get(address)
                request.user, request.is_archive = AnonymousUser(), True
                self.names[address] = self._keep(address, view.func(request, **view.kwargs))
        except Http404:
            return None
        return self.names[address]

    def _keep(self, address: str, response: Any) -> str:
        if response.status_code != 200:
            raise Refusal("A leaderboard changed meanwhile. Try again.")
        path = PurePosixPath(urlsplit(address).path)
        words = slugify(
            re.sub(r"\W", " ", address.removeprefix(self.home).replace(path.suffix, ""))
        )[:80]
        stem = f"{len(self.names)}-{words}" if words else "index"
        if response.streaming:
            name = f"files/{len(self.names)}/{response.filename.replace(' ', '_')}"
            with response.file_to_stream, self.archive.open(name, "w", force_zip64=True) as file:
                file.writelines(response.streaming_content)
            return name
        name = stem + (path.suffix or ".html")
        self.waiting.append((address, name, response.content.decode()))
        return name


def _one_part(path: str, query: str, known: tuple[str, ...]) -> str | None:
    """Only the filter that was chosen last, or there would be a page for each combination."""
    given = dict(parse_qsl(query))
    if given.keys() & {"sort", "preview"}:
        return None
    kept = [(key, value) for key, value in given.items() if key in known and key in PARTS][-1:]
    if "page" in known and given.get("page", "1") != "1":
        kept.append(("page", given["page"]))
    return path + f"?{urlencode(kept)}" * bool(kept)
