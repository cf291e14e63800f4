"""Leaderboards in depth, diagnoses, and the organizers' report."""

import io
import re
import zipfile

import pytest
import yaml
from django.core.management import CommandError, call_command

import evaluator
from evaluator.reports.table import format_score
from sischallenge.challenges.domain.leaderboards import building
from sischallenge.challenges.domain.leaderboards.records import records
from sischallenge.challenges.models import Phase
from tests.sischallenge.people import DIVISIONS, at, results_file, score_all
from tests.support import as_json, box, dataset, frames_zip, small_submission, small_truth, track

PHASE = "/challenges/mice/phases/test/"
BOARD = PHASE + "leaderboard/"
NAMES = ["a", "b", "c", "d"]
TRUTH = dataset([track(name, [box(1, 1)] * 4) for name in NAMES], dict.fromkeys(NAMES, 4))


def following(*frames, shift=0):
    """A submission that has so many frames of each sequence."""
    masks = ([box(1, 1 + shift)] * n + [None] * (4 - n) for n in frames)
    return [track(name, own) for name, own in zip(NAMES, masks, strict=True)]


def teams(page):
    return re.findall(r'class="name">\s*(\w+)', page.text)


@pytest.fixture
def contest(import_bundle, person, alice, bob):
    def run(**phase):
        import_bundle(truth=TRUTH, phase=phase)
        alice.submit(following(4, 4, 4, 4), description="50% of $ & <b>")
        bob.submit(following(1, 2, 1, 2))
        person("carol").submit(following(2, 1, 2, 2, shift=1))

    return run


def test_the_leaderboard_marks_ties_and_says_what_it_rests_on(contest, client):
    contest()

    page = client.get(BOARD)

    assert teams(page) == ["alice", "bob", "carol"]
    assert re.findall(r'rank-\d">\d</span><small>(.*?)</small>(<span class="tie")?', page.text) == [
        ("2\u20133", '<span class="tie"'), ("2\u20133", ""),
    ]  # fmt: skip
    assert "only 4 sequences" in page.text
    assert teams(client.get(BOARD, {"sort": "idf1"})) == ["alice", "carol", "bob"]
    assert teams(client.get(BOARD, {"sort": "CLR_FN"})) == teams(page)  # counts are hidden


def test_a_tie_joins_only_rows_that_stand_together(import_bundle, organizer, alice, bob, client):
    import_bundle(truth=TRUTH, phase={"feedback": "full"})
    alice.submit(following(4, 4, 4, 4))
    bob.submit(following(1, 2, 1, 2))
    upload = {"name": "Baseline", "upload": results_file(following(2, 1, 2, 2))}
    organizer.post(f"/admin/challenges/phase/{Phase.objects.get().pk}/reference/", upload)
    score_all()

    page, by_misses = client.get(BOARD), client.get(BOARD, {"sort": "CLR_FN"}).text

    assert teams(page) == ["alice", "Baseline", "bob"]
    rows = page.text.split('<td class="tight">')[1:]
    assert ['class="tie"' in row for row in rows] == [False, True, False]
    assert 'class="tie"' not in by_misses
    assert re.search("Higher is better, except for [^.]*CLR_FN", by_misses)


def test_private_sequences_change_nothing_on_the_page_or_in_its_charts(
    import_bundle, alice, bob, client
):
    def seen(last):
        slug = f"mice{last}"
        import_bundle(slug=slug, truth=TRUTH, phase={"private_sequences": ["d"]})
        with at("2030-01-01"):
            alice.submit(following(4, 3, 2, last), challenge=slug)
            bob.submit(following(2, 2, 3, 4 - last), challenge=slug)
        board = BOARD.replace("mice", slug)
        page = client.get(board).text
        rows = [client.get(board + link).text for link in re.findall(r"entries/\w+/", page)]
        charts = [client.get(board + name).text for name in ("detection.svg", "records.svg")]
        assert len(rows) == 2
        return re.sub(rf"{slug}|entries/\w+", "", "".join([page, *rows, *charts]))

    assert seen(0) == seen(4)


def test_with_combined_feedback_nothing_tells_of_single_sequences(contest, client, alice):
    contest(feedback="combined")
    phase = Phase.objects.get()
    board = building.leaderboard(phase)

    page = client.get(BOARD).text

    assert "entries/" not in page
    assert "interval" not in page
    assert client.get(f"{BOARD}entries/{board.key(board.rows[0])}/").status_code == 404
    number = alice.user.submissions.get().pk
    assert alice.browser.get(f"/submissions/{number}/diagnosis/").status_code == 404


def test_records_leave_out_what_was_withdrawn_or_passed_over(import_bundle, alice, bob):
    import_bundle(truth=TRUTH)
    alice.change(alice.submit(following(1, 1, 1, 1))["id"], chosen=True)
    alice.submit(following(4, 4, 4, 4))
    bob.change(bob.submit(following(3, 3, 3, 3))["id"], withdrawn=True)
    bob.submit(following(2, 2, 2, 2))
    bob.submit(following(2, 2, 2, 1))

    phase = Phase.objects.get()
    assert [hota for _, hota in records(phase, building.leaderboard(phase))] == [
        0.25,
        0.5,
    ]


def test_divisions_can_be_filtered(import_bundle, alice, bob, client):
    import_bundle(divisions=DIVISIONS)
    alice.submit(division="both")
    bob.submit(division="events")

    assert 'href="?division=events"' in client.get(BOARD).text
    assert teams(client.get(BOARD, {"division": "events"})) == ["bob"]


def test_the_results_report_is_for_organizers(contest, organizer, alice):
    contest(private_sequences=["d"])
    upload = {"name": "Baseline", "upload": results_file(following(1, 1, 1, 1))}
    organizer.post(f"/admin/challenges/phase/{Phase.objects.get().pk}/reference/", upload)
    score_all()

    page, latex = (organizer.browser.get(PHASE + name).text for name in ("results/", "results.tex"))

    assert "+75.00<small>+300.00%" in page
    assert "50% of $ &amp; &lt;b&gt;" in page
    assert "3 participants in 3 teams" in latex
    assert r"$100.00$ & $100.00$ & $100.00$ & $+75.00$ ($+300.00$\%)" in latex
    assert r"$100.00$ & 100.0 to 100.0 & 1 & 1" in latex
    assert r"50\% of \$ \& \textless{}b" in latex
    assert alice.browser.get(PHASE + "results/").status_code == 404


@pytest.mark.slow
def test_the_site_shows_the_offline_diagnosis_and_compares_own_submissions(
    import_bundle, alice, bob
):
    import_bundle(phase={"public_labels": True, "tags": {3: ["low light"]}})
    first, second = (alice.submit(small_submission(shift))["id"] for shift in (1, 3))
    foreign, address = bob.submit()["id"], f"/submissions/{first}/diagnosis/"

    page = alice.browser.get(address).text

    offline = evaluator.diagnose(as_json(small_truth()), as_json(small_submission()))
    assert all(format_score(hota) in page for hota in offline.what_if.values())
    assert "low light (1)" in page
    assert "Where they differ" in alice.browser.get(address, {"with": second}).text
    assert alice.browser.get(address, {"with": foreign}).status_code == 404


def test_tags_and_frames_survive_an_export_and_must_fit(import_bundle, tmp_path):
    phase = {"tags": {3: "a, b"}, "frames": "frames"}
    zipfile.ZipFile(io.BytesIO(frames_zip())).extractall(tmp_path / "bundle")
    import_bundle(phase=phase)

    call_command("export_challenge", "mice", tmp_path / "out.zip", stdout=io.StringIO())
    call_command("import_challenge", tmp_path / "out.zip", stdout=io.StringIO())

    bundle = zipfile.ZipFile(tmp_path / "out.zip")
    [exported] = yaml.safe_load(bundle.read("challenge.yaml"))["phases"]
    assert exported["tags"] == {"03": ["a", "b"]}
    assert len(zipfile.ZipFile(bundle.open(exported["frames"])).namelist()) == 3
    (tmp_path / "bundle/frames/3/0.png").unlink()
    with pytest.raises(CommandError, match="3 frames, but 2 pictures"):
        import_bundle(phase=phase)
    with pytest.raises(CommandError, match="no sequence 9"):
        import_bundle(phase={"tags": {9: "a"}})
