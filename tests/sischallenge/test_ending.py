"""Fact sheets, verification, the paper, the archive, and going on as a benchmark."""

import csv
import html
import io
import re
import subprocess
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.test import Client

import evaluator
from sischallenge.challenges.domain.submissions.accepting import submit_for
from sischallenge.challenges.domain.submissions.personal_data import delete_account
from sischallenge.challenges.models import Answer, Phase, Question
from tests.services import program
from tests.sischallenge.crawling import found_by, masks_of
from tests.sischallenge.people import DIVISIONS, at, leaderboard, results_file, score_all
from tests.support import as_json, frames_zip, small_submission, small_truth

PHASE = "/challenges/mice/phases/test/"
QUESTIONS = [
    {"slug": "extra", "title": "Extra data?", "kind": "yes_no", "public": True, "column": True},
    {"slug": "report", "title": "Report", "kind": "pdf", "public": True, "required": True},
    {"slug": "gpu", "title": "GPU", "kind": "choice", "choices": ["None", "A100, 80 GB"]},
    {"slug": "home", "title": "Home page", "kind": "link", "about": "team", "public": True},
    {"slug": "phone", "title": "Phone", "about": "team", "required": True},
]
DATES = {"closes": "2099-05-01T00:00:00Z", "reports_due": "2099-06-01T00:00:00Z"}


def pdf(text="alice-reports"):
    return SimpleUploadedFile("my report.html", f"%PDF-1.4 {text}".encode())


def answer(person, number=None, **fields):
    place = f"submissions/{number}" if number else "challenges/mice"
    return person.api.post(f"/api/v1/{place}/answers", fields)


def rows_of(content):
    return list(csv.DictReader(content.decode("utf-8-sig").splitlines()))


def verification():
    return f"/admin/challenges/phase/{Phase.objects.get(slug='test').pk}/verification/"


@pytest.fixture
def entered(import_bundle, organizer, alice, bob):
    """Alice leads, anonymously, and has answered everything. Bob has answered nothing."""
    import_bundle(questions=QUESTIONS, contact="team@example.org", phase=DATES)
    numbers = [alice.submit(anonymous=True)["id"], bob.submit(small_submission(3))["id"]]
    answer(alice, affiliation="Mouse Lab", home="lab.example.org", phone="555-0100")
    assert answer(alice, numbers[0], extra="No", gpu="none", report=pdf()).status_code == 200
    return numbers


def end(import_bundle, **phase):
    phase["closes"] = "2020-01-01T00:00:00Z"
    import_bundle(questions=QUESTIONS, phase=phase, files={"frames.zip": frames_zip()})


def test_a_former_members_data_lacks_what_the_team_answers(import_bundle, alice, bob):
    import_bundle(questions=QUESTIONS, phase=DATES)
    alice.create_team("Lab")
    bob.join(alice)
    number = bob.submit()["id"]
    answer(alice, number, gpu="A100, 80 GB")
    assert "A100" in bob.browser.get("/accounts/data.json").text

    bob.leave()

    assert "A100" not in bob.browser.get("/accounts/data.json").text


@pytest.mark.slow
def test_answers_follow_anonymity_and_private_ones_stay_so(entered, import_bundle, alice, bob):
    public = ["Mouse Lab", "lab.example.org", "alice-reports"]
    answers = [*public, "555-0100"]

    assert found_by(answers, bob.browser, bob.api) == []
    assert Client().get(f"{PHASE}leaderboard/?answer=extra:no").text.count('class="name"') == 0
    assert found_by(answers, alice.browser) == answers
    end(import_bundle)
    assert found_by(answers, bob.browser, bob.api) == public

    first = leaderboard()["entries"][0]
    report = Client().get(first["answers"].pop("report"))
    assert report["Content-Disposition"] == 'attachment; filename="my_report.pdf"'
    assert first["answers"] == {"extra": "no", "home": "https://lab.example.org"}
    filtered = Client().get(f"{PHASE}leaderboard/?answer=extra:no").text
    assert re.findall(r'row" class="name">\s*(\w+)', filtered) == ["alice"]
    row = rows_of(Client().get(f"{PHASE}leaderboard.csv").content)[0]
    assert (row["affiliation"], row["answer:extra"]) == ("Mouse Lab", "no")
    assert "answer:gpu" not in row


def test_bad_or_late_answers_change_nothing(entered, alice, bob):
    before = alice.api.get(f"/api/v1/submissions/{entered[0]}/answers").json()
    for fields, cause in (
        ({"extra": "yes", "gpu": "TPU"}, "Choose one of: None, A100"),
        ({"report": SimpleUploadedFile("a.pdf", b"<script>")}, "not a PDF"),
        ({"report": "a.pdf"}, "report (a file)"),
        ({"exra": "yes"}, "any of these fields: extra"),
    ):
        assert cause in answer(alice, entered[0], **fields).json()["detail"]
    assert answer(alice, home="javascript:alert(1)").status_code == 422
    assert answer(bob, entered[0], extra="yes").status_code == 404
    with at("2099-06-01 00:00:01"):
        assert "deadline for answers has passed" in answer(alice, entered[0], extra="yes").text
    assert alice.api.get(f"/api/v1/submissions/{entered[0]}/answers").json() == before
    with at("2099-06-01 00:00:00"):
        assert answer(alice, entered[0], extra="").json()[0]["answer"] == ""
        assert answer(alice, entered[0], report="").json()[1]["answer"] == ""


def test_an_organizer_takes_an_answer_down_and_private_ones_go_with_the_account(
    entered, import_bundle, organizer, alice
):
    end(import_bundle)
    assert "report" in leaderboard()["entries"][0]["answers"]
    assert "555-0100" in organizer.browser.get("/admin/challenges/answer/").text
    assert "555-0100" in alice.browser.get("/accounts/data.json").text

    report = Answer.objects.get(question__slug="report")
    organizer.post(f"/admin/challenges/answer/{report.pk}/delete/", {"post": "yes"})
    assert "report" not in leaderboard()["entries"][0]["answers"]
    delete_account(alice.user)
    assert sorted(Answer.objects.values_list("question__slug", flat=True)) == ["extra", "home"]


def test_a_form_keeps_a_choice_that_is_no_longer_offered(entered, import_bundle, alice):
    import_bundle(questions=[QUESTIONS[2] | {"choices": ["No GPU"]}], phase=DATES)

    alice.edit(f"/submissions/{entered[0]}/fact-sheet/", extra="yes", _remove="report")

    assert dict(Answer.objects.filter(team=None).values_list("question__slug", "text")) == {
        "extra": "yes",
        "gpu": "None",
    }


def test_a_form_keeps_what_a_teammate_answered_meanwhile(entered, alice):
    page = alice.browser.get(f"/submissions/{entered[0]}/fact-sheet/")
    answer(alice, entered[0], extra="yes")

    alice.send(page, gpu="A100, 80 GB")

    sheet = alice.api.get(f"/api/v1/submissions/{entered[0]}/answers").json()
    assert [one["answer"][:9] for one in sheet] == ["yes", "/answers/", "A100, 80 "]


def test_questions_survive_a_bundle_and_a_private_one_cannot_become_public(
    entered, import_bundle, organizer, tmp_path
):
    call_command("export_challenge", "mice", tmp_path / "a.zip")
    call_command("import_challenge", tmp_path / "a.zip", "--as", "copy", stdout=io.StringIO())
    facts = Question.objects.values_list("slug", "about", "kind", "choices", "required", "public")

    assert list(facts.filter(challenge__slug="copy")) == list(facts.filter(challenge__slug="mice"))
    phone = Question.objects.get(slug="phone", challenge__slug="mice")
    page = organizer.edit(f"/admin/challenges/question/{phone.pk}/change/", public="on")
    assert "answered it for organizers only" in page.text
    assert 'href="mailto:team@example.org"' in Client().get("/challenges/mice/").text
    with pytest.raises(CommandError, match="contact"):
        import_bundle(contact="javascript:alert(1)")


@pytest.mark.slow
def test_verification(entered, import_bundle, organizer, alice, mailoutbox):
    before, address = leaderboard(), verification()

    organizer.browser.post(address, {"remind": ""})
    assert [(mail.to, re.findall(r"- (\w+)", mail.body)) for mail in mailoutbox] == [
        (["bob@example.org"], ["Phone", "Report"])
    ]
    top = zipfile.ZipFile(
        io.BytesIO(organizer.browser.post(address, {"download": "", "top": 1}).getvalue())
    )
    (row,) = rows_of(top.read("teams.csv"))
    assert (row["addresses"], row["phone"]) == ("alice@example.org", "555-0100")
    assert top.read(row["file"]) == as_json(small_submission())
    assert b"alice-reports" in top.read(row["report"])

    perfect = small_truth()["annotations"]
    for content in (perfect, small_submission(2)):
        organizer.browser.post(
            f"{address}{entered[0]}/", {"upload": results_file(content, "ours.json")}
        )
    score_all()
    hota = evaluator.evaluate(as_json(small_truth()), as_json(small_submission(2))).combined["HOTA"]
    assert f">{100 * hota:.2f}</a>" in organizer.browser.get(address).text
    assert found_by(masks_of(perfect)[:1], alice.browser, alice.api) == []
    organizer.browser.post(address, {"accept": entered[0]})
    assert leaderboard() == before

    end(import_bundle)
    assert [one["verified"] for one in leaderboard()["entries"]] == [True, False]
    assert "alice (verified)" in Client().get(f"{PHASE}leaderboard.tex").text
    organizer.browser.post(address, {"revoke": entered[0]})
    assert "Verified" not in Client().get(f"{PHASE}leaderboard/").text


def test_a_row_for_each_sequence_keeps_to_what_is_shown(import_bundle, alice, client):
    import_bundle(phase={"private_sequences": [12]})
    scores = alice.submit()["scores"]["sequences"]

    (row,) = rows_of(client.get(f"{PHASE}sequences.csv").content)

    assert (row["sequence"], float(row["HOTA"])) == ("03", scores["03"]["HOTA"])
    import_bundle(phase={"private_sequences": [12], "feedback": "combined"})
    assert client.get(f"{PHASE}sequences.csv").status_code == 404


def test_the_archive_holds_what_a_visitor_sees_and_links_to_itself(
    entered, import_bundle, tmp_path
):
    def archive():
        call_command("archive_challenge", "mice", tmp_path / "a.zip")
        with zipfile.ZipFile(tmp_path / "a.zip") as packed:
            return {name: packed.read(name).decode() for name in packed.namelist()}

    assert not re.search("alice|Mouse Lab|555-0100", "".join(archive().values()))
    page = {
        "slug": "faq",
        "title": "FAQ",
        "body": "[a](/admin/) [b](https://example.org/b) [c](../../)",
    }
    import_bundle(pages=[page], divisions=DIVISIONS, phase={"closes": "2020-01-01T00:00:00Z"})
    files = archive()

    everything = "".join(files.values())
    assert "alice-reports" in everything
    assert "555-0100" not in everything
    assert not re.search("<script|<form|/answers/|Sign in", everything)
    pages = "".join(text for name, text in files.items() if name.endswith(".html"))
    links = set(map(html.unescape, re.findall(r'(?:href|src)="([^"#]+)"', pages)))
    assert links - files.keys() == {"https://example.org/b", "https://lab.example.org"}
    assert files.keys() - links == {"runs.svg"}  # which a style sheet names
    assert {name.rpartition(".")[2] for name in files} >= {"csv", "json", "tex", "pdf", "svg"}
    import_bundle(draft=True)
    with pytest.raises(CommandError, match="draft"):
        archive()


def test_an_ended_phase_goes_on_as_a_benchmark(entered, import_bundle, organizer, bob):
    action = verification().replace("verification", "benchmark")
    organizer.post(action)
    assert Phase.objects.count() == 1
    end(import_bundle, frames="frames.zip")
    final = leaderboard()

    organizer.edit(action)
    organizer.post(action)
    score_all()

    def standing(board):
        return [(one["team"], one["scores"], sorted(one["answers"])) for one in board["entries"]]

    assert standing(leaderboard("benchmark")) == standing(final)
    assert Phase.objects.get(slug="benchmark").frames.sequences
    bob.submit(small_truth()["annotations"], phase="benchmark")
    assert leaderboard("benchmark")["entries"][0]["team"] == "bob"
    assert answer(bob, affiliation="Changed").status_code == 403
    assert (leaderboard(), Phase.objects.count()) == (final, 2)


@pytest.mark.full
def test_latex_compiles_with_any_name_and_fits(import_bundle, organizer, tmp_path):
    published = [{"name": "Theirs ≥ α", "hota": 0.62, "citation": "A paper", "division": "events"}]  # noqa: RUF001
    challenge = import_bundle(divisions=DIVISIONS, phase={"published": published})
    names = [
        "\N{GREEK SMALL LETTER ALPHA} ≥ β",
        "清华大学" * 15,
        "Команда мышей",
        "W" * 60,
        r"[a] $&#_{}~^\ -- %",
        "한국 チーム",
    ]
    for number, name in enumerate([*names, *(f"Team {n}" for n in range(104)), "Baseline"]):
        team = challenge.teams.create(
            name=name, affiliation=name * (number < 6), is_reference=number == 110
        )
        file = results_file(small_submission(3 if number == 110 else number % 3))
        details = {"description": name * 5, "paper_url": "https://example.org/" + "long" * 40}
        division = challenge.divisions.last() if number == 3 else None
        submit_for(team, Phase.objects.get(), None, file, division=division, **details)
    score_all()

    texts = {
        name: organizer.browser.get(f"{PHASE}{name}.tex").text
        for name in ("leaderboard", "results")
    }
    preamble = re.search(r"^\\usepackage.*\\tracinglostchars=3", texts["results"], re.S | re.M)[0]
    body = r"\begin{document}\input{leaderboard}\input{results}THE END\end{document}"
    paper = "paper", rf"\documentclass{{article}}{preamble}{body}"
    for name, text in [*texts.items(), paper, paper]:  # columns settle in a second run
        (tmp_path / f"{name}.tex").write_text(text)
        words = [program("lualatex"), "-interaction=nonstopmode", "-halt-on-error", name]
        done = subprocess.run(words, cwd=tmp_path, capture_output=True, check=False)
        log = (tmp_path / f"{name}.log").read_text(errors="replace")
        assert done.returncode == 0, log[-2000:]
        assert re.findall(r"(?:Overfull|Missing character|too large).*", log) == []
        assert int(re.search(r"\((\d+) pages", log)[1]) > 1
    assert all("Published, not scored here (Events)" in text for text in texts.values())
    assert r"\subsection{Events}" in texts["results"]
