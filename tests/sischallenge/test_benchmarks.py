"""YouTube-VIS and KITTI as they are run: video AP, another ranking metric, and classes."""

import json
import re
import shutil

import pytest
from django.core.management import CommandError

from sischallenge.challenges.models import Challenge
from sischallenge.client import output
from tests.sischallenge.people import SUBMIT, import_example, leaderboard, ranking, score_all
from tests.support import VIDEO_AP, as_zip, box, dataset, reference_data, track

BOARD = "/challenges/mice/phases/test/leaderboard"
OFFICIAL = json.loads((VIDEO_AP / "expected.json").read_text())
CAT, DOG = [box(1, 1)] * 2, [box(10, 20)] * 2
PETS = dataset(
    [track("03", CAT), track("12", DOG, category_id=2), track("14", CAT)],
    {"03": 2, "12": 2, "14": 2},
    categories=("cat", "dog", "bird"),
)


def test_the_youtube_vis_example(tmp_path, alice):
    import_example("youtube-vis", tmp_path, {"instances.json": VIDEO_AP / "annotations.json"})

    outcome = alice.submit((VIDEO_AP / "results.json").read_bytes())

    board = leaderboard()
    assert board["entries"][0]["scores"] == pytest.approx(OFFICIAL["all"]["combined"], abs=1e-9)
    for name, expected in OFFICIAL["all"]["classes"].items():
        [entry] = leaderboard(**{"class": name})["entries"]
        assert entry["scores"]["AP"] == pytest.approx(expected, abs=1e-9)
    assert all(not one["sequences"] for one in outcome["scores"]["classes"].values())
    for page in (
        f"{BOARD}/",
        f"{BOARD}.tex",
        f"/submissions/{outcome['id']}/",
        "/challenges/mice/submissions/",
    ):
        text = alice.browser.get(page).text
        assert ("34.87" in text, "HOTA" in text) == (True, False)
    assert "95% interval" in alice.browser.get(f"{BOARD}/").text
    assert "needs a <code>score</code>" in alice.browser.get(SUBMIT).text
    assert alice.browser.get(f"/submissions/{outcome['id']}/diagnosis/").status_code == 404


def test_the_diagnosis_of_ap_goes_to_those_who_may_see_the_labels(import_bundle, organizer, alice):
    options = {"truth": (VIDEO_AP / "annotations.json").read_bytes(), "protocol": "youtube-vis"}
    import_bundle(**options, phase={"feedback": "full"})
    page = f"/submissions/{alice.submit((VIDEO_AP / 'results.json').read_bytes())['id']}/diagnosis/"

    assert alice.browser.get(page).status_code == 404
    assert "the costliest first" in organizer.browser.get(page).text
    import_bundle(**options, phase={"public_labels": True})
    assert "Precision and recall" in alice.browser.get(page).text


def test_private_videos_have_no_part_in_ap(import_bundle, alice):
    labels, private = (VIDEO_AP / "annotations.json").read_bytes(), [*map(str, range(9, 17))]
    import_bundle(truth=labels, protocol="youtube-vis", phase={"private_sequences": private})

    alice.submit((VIDEO_AP / "results.json").read_bytes())

    expected = OFFICIAL["videos 1 to 8"]
    assert leaderboard()["entries"][0]["scores"] == pytest.approx(expected["combined"], abs=1e-9)
    [entry] = leaderboard(**{"class": "class01"})["entries"]
    assert entry["scores"]["AP"] == pytest.approx(expected["classes"]["class01"], abs=1e-9)


@pytest.mark.full
def test_the_kitti_example_shows_both_published_figures(tmp_path, alice):
    kitti = reference_data() / "kitti-mots"
    import_example("kitti-mots", tmp_path, {"val": kitti / "gt"})

    alice.submit(as_zip({one.name: one.read_bytes() for one in (kitti / "track_rcnn").iterdir()}))

    for name, figure in {"": "57.18", "car": "72.26", "Pedestrian": "42.11"}.items():
        assert f"<b>{figure}</b>" in alice.browser.get(f"{BOARD}/", {"class": name}).text


def test_each_class_ranks_the_same_entries(import_bundle, alice, bob):
    import_bundle(
        truth=PETS, phase={"published": [{"name": "Theirs", "hota": 0.5, "citation": "A"}]}
    )
    alice.submit([track("03", CAT), track("14", CAT)])
    alice.submit([track("12", [DOG[0], None], category_id=2)])  # which is not her entry
    bob.submit([track("03", CAT), track("12", DOG, category_id=2)])

    assert [ranking(**{"class": name}) for name in ("", "cat", "DOG")] == [
        ["bob", "alice"], ["alice", "bob"], ["bob", "alice"],
    ]  # fmt: skip
    dogs = leaderboard(**{"class": "dog"})
    assert [one["scores"]["HOTA"] for one in dogs["entries"]] == [1, 0]
    assert (dogs["class"], dogs["classes"], dogs["published"]) == (
        "dog",
        ["cat", "dog", "bird"],
        [],
    )
    assert "CLR_FN" not in dogs["entries"][0]["scores"]
    assert alice.browser.get(f"{BOARD}.csv?class=dog").text.splitlines()[1].endswith(",dog,,no,,")
    assert alice.browser.get(f"{BOARD}/?class=bird").status_code == 200
    assert alice.browser.get(f"{BOARD}/?class=fish").status_code == 404


def test_an_entry_shows_its_classes_but_not_where_they_are(import_bundle, alice):
    import_bundle(truth=PETS)
    alice.submit([track("03", CAT), track("12", DOG, category_id=2)])
    key = alice.browser.get(f"{BOARD}/").context["tables"][0][1][0][3]

    plain, by_class = (
        alice.browser.get(f"{BOARD}/entries/{key}/{query}", headers={"HX-Request": "true"}).text
        for query in ("", "?class=dog")
    )

    assert plain == by_class
    assert '<th scope="row">dog</th><td class="number">100.00' in plain
    assert "95% interval" not in alice.browser.get(f"{BOARD}/?class=dog").text


def test_rank_by_decides_ranks_and_a_teams_entry(import_bundle, organizer, alice, bob):
    import_bundle(truth=PETS)
    everything = [track("03", CAT), track("12", DOG, category_id=2), track("14", CAT)]
    alice.submit([*everything, track("03", DOG), track("03", DOG)], method="eager")
    alice.submit([*everything[:2], track("14", [CAT[0], None])], method="careful")
    bob.submit([*everything, track("03", DOG)])
    assert [one["method"] for one in leaderboard()["entries"]] == ["", "careful"]

    import_bundle(truth=PETS, phase={"rank_by": "detre"})
    score_all()

    board = leaderboard()
    assert (board["ranked_by"], [one["method"] for one in board["entries"]]) == (
        "DetRe",
        ["eager", ""],
    )
    page = alice.browser.get(f"{BOARD}/").text
    assert "ranked by DetRe" in page
    assert "<b>100.00</b><small>100.0 to 100.0" in page
    assert "Team & DetRe" in alice.browser.get(f"{BOARD}.tex").text
    assert (
        "Team & DetRe & Interval"
        in organizer.browser.get("/challenges/mice/phases/test/results.tex").text
    )
    assert "Best DetRe" in alice.browser.get(f"{BOARD}/records.svg").text
    assert output.leaderboard(board).splitlines()[2].split()[3] == "DetRe"
    log = " ".join(Challenge.objects.get().audit_log.values_list("action", flat=True))
    assert "Ranking metric of “Test”: from HOTA to DetRe." in log


@pytest.mark.parametrize(
    ("phase", "message"),
    [
        ({"rank_by": "IDSW"}, "rank_by: IDSW is not one of: HOTA, "),
        (
            {"published": [{"name": "x", "citation": "y", "scores": {"AP": 0.5}}]},
            "AP is not one of",
        ),
        ({"published": [{"name": "x", "citation": "y", "scores": {"IDSW": 0.5}}]}, "whole number"),
        ({"published": [{"name": "x", "citation": "y", "scores": {"HOTA": "-"}}]}, "no number"),
        ({"published": [{"name": "x", "citation": "y"}]}, "scores: This field is required"),
    ],
)
def test_a_metric_must_suit_the_protocol(import_bundle, phase, message):
    with pytest.raises(CommandError, match=message):
        import_bundle(phase=phase)


def test_published_results_carry_any_metric_and_reach_the_client(import_bundle, alice):
    published = [
        {"name": "Lower", "citation": "A", "scores": {"ap": 0.303}},
        {"name": "Higher", "citation": "B", "scores": {"AP": 0.5, "AR10": 0.625}},
    ]
    import_bundle(protocol="youtube-vis", phase={"published": published})

    board = leaderboard()
    assert [one["scores"] for one in board["published"]] == [
        {"AP": 0.5, "AR10": 0.625},
        {"AP": 0.303},
    ]
    assert "62.5" in alice.browser.get(f"{BOARD}/").text
    assert output.leaderboard(board).splitlines()[-1].split() == ["Lower", "30.30", "-", "-"]


def test_a_worker_and_no_visitor_works_out_the_intervals(import_bundle, alice, bob):
    import_bundle(truth=PETS, phase={"private_sequences": ["14"]})
    alice.submit([track("03", CAT)])
    bob.submit([track("03", CAT), track("12", DOG, category_id=2)])
    assert "95% interval" in alice.browser.get(f"{BOARD}/").text

    import_bundle(truth=PETS)

    for _ in range(2):
        page = alice.browser.get(f"{BOARD}/").text
        assert ("still being worked out" in page, "95% interval" in page) == (True, False)
    score_all()
    page = alice.browser.get(f"{BOARD}/").text
    assert ("still being worked out" in page, "95% interval" in page) == (False, True)


def test_long_tables_of_sequences_have_pages(import_bundle, alice):
    names = [f"v{number:02}" for number in range(35)]
    tracks = [track(name, [box(1, 1)]) for name in names]
    import_bundle(truth=dataset(tracks, dict.fromkeys(names, 1)))
    number = alice.submit(tracks[:-1])["id"]
    board = "/challenges/mice/phases/test/leaderboard/"
    entry = re.search(r"entries/\w+/", alice.browser.get(board).text)[0]

    for address in (f"/submissions/{number}/", board + entry):
        pages = [alice.browser.get(address, {"page": page}).text for page in (1, 2)]

        assert [re.findall(r'"row">(v\d+)<', page) for page in pages] == [names[:30], names[30:]]
        assert all(">97.14<" in page for page in pages)  # DetA over all of them
    assert list(alice.read(number)["scores"]["sequences"]) == names


@pytest.mark.full
def test_the_mot17_example_with_the_real_labels(tmp_path, alice):
    folder = reference_data() / "mot17"
    shutil.unpack_archive(folder / "labels.zip", tmp_path / "train")
    import_example("mot17", tmp_path, {"train": tmp_path / "train"})

    alice.submit((folder / "mpntrack.zip").read_bytes())

    assert leaderboard()["entries"][0]["scores"]["HOTA"] == pytest.approx(0.61904, abs=5e-6)
    assert "left, top, width, height" in alice.browser.get(SUBMIT).text
