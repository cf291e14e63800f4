from tests.sischallenge.people import results_file, score_all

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
