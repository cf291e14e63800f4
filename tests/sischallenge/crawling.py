"""Asks every address of the site, to learn what a reader can get at."""

import gzip
import io
import itertools
import re
import zipfile

from django.urls import URLPattern, get_resolver

from sischallenge.challenges.domain.leaderboards import building
from sischallenge.challenges.exports import starter_kit
from sischallenge.challenges.models import Answer, GroundTruth, Phase, Submission


def found_by(texts, *clients):
    """Those of `texts` that any address gives to any of the clients. It stops once it has all."""
    missing = set(texts)
    for page in pages_seen_by(*clients):
        missing = {text for text in missing if text not in page}
        if not missing:
            break
    return [text for text in texts if text not in missing]


def pages_seen_by(*clients):
    for client, addresses in itertools.product(clients, addresses_by_route()):
        for address in addresses:
            response = client.get(address)
            assert response.status_code < 500, address
            yield text_of(response.getvalue())
            if response.get("Location", "").startswith("/admin/login/"):
                break  # the admin turns a reader away before it looks at a route's parameters


def addresses_by_route():
    numbers = list(Submission.objects.values_list("pk", flat=True))
    phases = Phase.objects.filter(challenge__slug="mice")
    values = {
        "challenge": ["mice"],
        "phase": [phase.slug for phase in phases],
        "id": numbers,
        "submission": numbers,
        "object_id": {*numbers, *(n for phase in phases for n in (phase.pk, phase.challenge_id))},
        "suffix": ["csv", "json", "tex"],
        "name": ["detection", "records"],
        "number": [0, 1],
        "answer": list(Answer.objects.values_list("pk", flat=True)),
        "key": [
            board.key(row) for board in map(building.leaderboard, phases) for row in board.rows
        ],
    }
    for route in routes(get_resolver().url_patterns):
        parts = re.split(r"<(?:\w+:)?(\w+)>", route)
        choices = [values.get(part, ["1"]) if n % 2 else [part] for n, part in enumerate(parts)]
        queries = [""]
        if route.endswith(("diagnosis/", "diagnosis.html")):
            queries += [f"?with={number}" for number in numbers]
        elif "leaderboard" in route:
            queries.append("?preview")
        yield ["".join(map(str, one)) for one in itertools.product(*choices, queries)]
    for stored in [*GroundTruth.objects.all(), *Submission.objects.all()]:
        prefixes = ("/", "/media/", "/files/", "/static/", "/static/../files/")
        yield [prefix + stored.file.name for prefix in prefixes]


def routes(patterns, prefix="/"):
    for entry in patterns:
        route = prefix + str(entry.pattern)
        if not isinstance(entry, URLPattern):
            yield from routes(entry.url_patterns, route)
        elif "(?P" not in route and "logout" not in route:
            yield route


def text_of(content):
    if content.startswith(b"\x1f\x8b"):
        return text_of(gzip.decompress(content))
    if not content.startswith(b"PK"):
        return content.decode(errors="replace")
    archive = zipfile.ZipFile(io.BytesIO(content))
    data = [name for name in archive.namelist() if not name.startswith(starter_kit.PACKAGES)]
    return "\n".join(text_of(archive.read(name)) for name in data if not name.endswith(".py"))


def masks_of(tracks):
    return [mask["counts"] for one in tracks for mask in one["segmentations"] if mask]
