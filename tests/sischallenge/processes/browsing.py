"""Steps that browser tests share."""

from axe_playwright_python.sync_playwright import Axe

PASSWORD = "a long walk by the river"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def sign_in(page, username, password=PASSWORD):
    page.get_by_label("Login").fill(username)
    page.get_by_label("Password:").fill(password)
    press(page, "Sign In")


def sign_up(page, username, email=None):
    page.get_by_role("banner").get_by_role("link", name="Sign up").click()
    page.get_by_label("Username").fill(username)
    page.get_by_label("Email").fill(email or f"{username}@example.org")
    page.get_by_label("Password:").fill(PASSWORD)
    page.get_by_label("Password (again)").fill(PASSWORD)
    page.get_by_role("button", name="Sign Up").click()


def confirm(page, mailbox, username):
    page.goto(mailbox.link_for(f"{username}@example.org", "confirm-email"))
    press(page, "Confirm")


def open_tab(page, name):
    page.get_by_role("banner").get_by_role("link", name=name, exact=True).click()


def choose_file(page, content, name="results.json"):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    page.get_by_label("Results file").set_input_files(file)


def upload(page, content, name="results.json"):
    open_tab(page, "Submit")
    choose_file(page, content, name)
    page.get_by_role("button", name="Upload and score").click()


def assert_accessible(page):
    page.wait_for_load_state()
    colours = {"runOnly": ["color-contrast", "link-in-text-block"]}
    for scheme, rules in (("dark", colours), ("light", {})):
        page.emulate_media(color_scheme=scheme)
        found = (
            Axe().run(page, options=rules | {"resultTypes": ["violations"]}).response["violations"]
        )
        serious = [one for one in found if one["impact"] in ("serious", "critical")]
        assert not serious, (page.url, [(one["id"], one["nodes"][0]["html"]) for one in serious])
