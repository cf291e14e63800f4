import csv
import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from sischallenge.challenges.views import leaderboards
from tests.sischallenge.people import DIVISIONS, leaderboard, results_file, score_all
from tests.support import small_submission

HOSTILE = "<script>alert(1)</script>"


def test_the_upload_form_works_without_scripts(challenge, alice):
    fields = {"upload": results_file(), "method": "Mine"}

    page = alice.browser.post("/challenges/mice/phases/test/submit/", fields, follow=True)

    assert "Queued" in page.text
    score_all()
    hota = alice.read(page.context["submission"].pk)["scores"]["combined"]["HOTA"]
    for address in (
        page.request["PATH_INFO"],
        "/challenges/mice/",
        "/challenges/mice/submissions/",
        "/challenges/mice/phases/test/leaderboard/",
    ):
        assert f"{100 * hota:.2f}" in alice.browser.get(address).text


def test_users_text_stays_text(import_bundle, alice):
    import_bundle(title=HOSTILE, description=f"**bold** {HOSTILE} [link](javascript:alert(1))")
    alice.submit(method=HOSTILE)
    rejected = alice.submit([{"video_id": HOSTILE}])

    for address in (
        "/",
        "/challenges/mice/",
        "/challenges/mice/phases/test/leaderboard/",
        f"/submissions/{rejected['id']}/",
    ):
        page = alice.browser.get(address).text
        assert "&lt;script&gt;" in page
        assert HOSTILE not in page
        assert 'href="javascript' not in page
    assert "<strong>bold</strong>" in alice.browser.get("/challenges/mice/").text


def test_exports_keep_names_as_text(import_bundle, alice, client):
    published = [{"name": "Theirs", "hota": 0.62, "citation": "@book"}]
    import_bundle(divisions=DIVISIONS, phase={"published": published})
    alice.create_team(r"=R&D_100% \input{x} é")
    hota = alice.submit(method="+1")["scores"]["combined"]["HOTA"]

    def download(suffix):
        return client.get(f"/challenges/mice/phases/test/leaderboard.{suffix}")

    entry, theirs = csv.DictReader(download("csv").content.decode("utf-8-sig").splitlines())
    assert (entry["team"][:3], entry["method"], float(entry["HOTA"])) == ("'=R", "'+1", hota)
    assert (theirs["kind"], theirs["method"], theirs["HOTA"]) == (
        "published, not scored here",
        "'@book",
        "0.62",
    )
    assert (
        rf"1 & =R\&D\_100\% \textbackslash{{}}input\{{x\}} é & {100 * hota:.2f} &"
        in download("tex").text
    )
    assert download("json").json()["entries"][0]["scores"] == leaderboard()["entries"][0]["scores"]


LISTS = [
    "/",
    "/challenges/mice/",
    "/challenges/mice/news/",
    "/challenges/mice/team/",
    "/challenges/mice/submissions/",
    "/challenges/mice/phases/test/leaderboard/",
    "/api/v1/challenges",
    "/api/v1/submissions",
    "/api/v1/challenges/mice/phases/test/leaderboard",
    "/admin/",
    *(
        f"/admin/challenges/{name}/"
        for name in ("challenge", "phase", "team", "submission", "auditevent", "announcement")
    ),
]


@pytest.mark.slow
def test_list_pages_make_a_constant_number_of_queries(import_bundle, organizer, person):
    challenge = import_bundle(divisions=DIVISIONS)

    def grow(number):
        import_bundle(slug=f"other-{number}").organizers.add(organizer.user)
        challenge.announcements.create(title="News", body="Text")
        organizer.submit(small_submission(number))
        person(f"mate{number}").join(organizer)
        person(f"rival{number}").submit(division=DIVISIONS[number % 2]["slug"])

    def queries(address):
        client = organizer.api if "api" in address else organizer.browser
        client.get(address)
        with CaptureQueriesContext(connection) as context:
            assert client.get(address).status_code == 200
        return len(context)

    addresses = [*LISTS, f"/admin/challenges/challenge/{challenge.pk}/dashboard/"]
    grow(0)
    before = {address: queries(address) for address in addresses}
    for number in (1, 2, 3):
        grow(number)

    assert {address: queries(address) for address in addresses} == before


def test_a_long_leaderboard_has_pages_and_the_readers_row_is_on_each(
    challenge, person, monkeypatch
):
    monkeypatch.setattr(leaderboards, "ROWS_PER_PAGE", 2)
    people = [person(f"team{shift}") for shift in range(4)]
    for shift, who in enumerate(people):
        who.submit(small_submission(shift))

    def teams_on(page):
        text = (
            people[3].browser.get("/challenges/mice/phases/test/leaderboard/", {"page": page}).text
        )
        return re.findall(r"team\d", text.partition("<tbody>")[2])

    assert (teams_on(1), teams_on(2)) == (["team0", "team1", "team3"], ["team2", "team3"])


def test_the_page_says_when_a_file_was_entered_before(challenge, alice):
    def upload():
        address = "/challenges/mice/phases/test/submit/"
        return alice.browser.post(address, {"upload": results_file()}, follow=True).text

    assert ["entered this file before" in upload() for _ in range(2)] == [False, True]
