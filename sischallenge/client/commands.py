"""Each command returns its answer as data and as text."""

import getpass
import os
import sys
import tempfile
from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import Any

import evaluator
from evaluator.errors import listed
from sischallenge.client import login as saved_login
from sischallenge.client import output
from sischallenge.client.site import Failure, Site

Answer = tuple[Any, str]
UPLOAD_FIELDS = ("method", "division", "description", "paper_url", "code_url", "anonymous")


def login(options: Namespace) -> Answer:
    url = Site(saved_login.normal_url(options.url or saved_login.load()[0]), "").url
    token = options.token or os.environ.get("SIS_TOKEN")
    if not token:
        prompt = f"Paste a token from {url}/accounts/tokens/: "
        token = getpass.getpass(prompt) if sys.stdin.isatty() else sys.stdin.readline()
    username = Site(url, token.strip()).get("/me")["username"]
    saved_login.save(url, token.strip())
    text = f"Logged in to {url} as {username}. The token is in {saved_login.login_file()}."
    return {"url": url, "username": username}, text


def check(options: Namespace) -> Answer:
    site = Site(*saved_login.load())
    warnings = _validate(site.get(f"{_phase_path(site, options)}/manifest"), options.file)
    lines = [f"Warning: {warning}" for warning in warnings]
    return {"valid": True, "warnings": warnings}, "\n".join([*lines, f"{options.file} is valid."])


def submit(options: Namespace) -> Answer:
    # These are slow to import, and the other commands do without them.
    from tqdm import tqdm
    from tqdm.utils import CallbackIOWrapper

    from evaluator.formats import packing, read_manifest

    site = Site(*saved_login.load())
    phase = _phase_path(site, options)
    if options.file.exists() and not (options.file.is_file() or options.file.is_dir()):
        raise Failure(f"{options.file} can be read only once. Save it to a file first.")
    manifest = site.get(f"{phase}/manifest")
    _validate(manifest, options.file)
    fields = {
        name: value for name in UPLOAD_FIELDS if (value := getattr(options, name)) is not None
    }
    with tempfile.TemporaryFile() as packed:
        facts = read_manifest(manifest)
        name = packing.pack(options.file, packed, packing.submission_suffixes(options.file, facts))
        size = os.fstat(packed.fileno()).st_size
        with tqdm(desc="Uploading", total=size, unit="B", unit_scale=True, disable=None) as bar:
            file: Any = CallbackIOWrapper(lambda _: bar.update(packed.tell() - bar.n), packed)
            number = site.upload(phase, name, file, fields)["id"]
    if options.wait:
        print(f"Submission {number} is stored. Waiting for its scores ...", file=sys.stderr)
    found = site.submission(number, options.wait)
    return found, output.submission(found, site.url)


def status(options: Namespace) -> Answer:
    site = Site(*saved_login.load())
    if options.id is None:
        found = site.get("/submissions", challenge=options.challenge)
        return found, output.submissions(found)
    found = site.submission(options.id, options.wait)
    return found, output.submission(found, site.url)


def leaderboard(options: Namespace) -> Answer:
    site = Site(*saved_login.load())
    ask = partial(site.get, f"{_phase_path(site, options)}/leaderboard", division=options.division)
    board = ask()
    if name := options.class_name:
        if name.casefold() not in map(str.casefold, board["classes"]):
            raise Failure(f"Name a class with --class: {listed(board['classes'])}.")
        board = ask(**{"class": name})
    return board, output.leaderboard(board)


def answer(options: Namespace) -> Answer:
    site = Site(*saved_login.load())
    path = f"/submissions/{options.submission}/answers"
    if options.submission is None:
        challenge = _choose("challenge", options.challenge, site.get("/challenges"))
        path = f"/challenges/{challenge['slug']}/answers"
    sheet = site.get(path)
    if not all("=" in text for text in options.answers):
        raise Failure("Give each answer as SLUG=VALUE.")
    if fields := dict(text.split("=", 1) for text in options.answers):
        pdfs = [one["slug"] for one in sheet if one["kind"] == "pdf" and fields.get(one["slug"])]
        files = {slug: Path(fields.pop(slug)).expanduser() for slug in pdfs}
        sheet = site.post(path, fields, {k: (v.name, v.read_bytes()) for k, v in files.items()})
    return sheet, output.sheet(sheet)


def _validate(manifest: dict[str, Any], file: Path) -> list[str]:
    from evaluator.support.jit import announce_compiling

    with announce_compiling():
        return evaluator.check(manifest, file)


def _phase_path(site: Site, options: Namespace) -> str:
    challenge = _choose("challenge", options.challenge, site.get("/challenges"))
    phases = challenge["phases"]
    if not options.phase:
        phases = [phase for phase in phases if phase["state"] == "open"] or phases
    phase = _choose("phase", options.phase, phases)
    return f"/challenges/{challenge['slug']}/phases/{phase['slug']}"


def _choose(kind: str, slug: str | None, known: list[dict[str, Any]]) -> dict[str, Any]:
    """With no slug, only where there is no choice."""
    matches = [one for one in known if slug in (None, one["slug"])]
    if len(matches) != 1:
        slugs = listed(one["slug"] for one in known) or "there is none"
        raise Failure(f"Name a {kind} with --{kind}: {slugs}.")
    return matches[0]
