"""Servers on loopback that stand in for other people's."""

import asyncio
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.services import Mailbox, free_port


class MoodyMailbox(Mailbox):
    """It wants a password, and then "accepts", "refuses" or "hangs"."""

    PASSWORD = "se/cr#et?wo@rd"
    mood = "accepts"

    def __enter__(self):
        self.messages = []
        options = {"authenticator": self.sign_in, "auth_require_tls": False}
        self.controller = Controller(self, "127.0.0.1", free_port(), **options)
        self.controller.start()
        self.url = f"smtp://site@example.org:{self.PASSWORD}@127.0.0.1:{self.controller.port}"
        return self

    def sign_in(self, server, session, envelope, mechanism, given):
        is_right = tuple(given) == (b"site@example.org", self.PASSWORD.encode())
        return AuthResult(success=is_right, handled=False)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if self.mood == "hangs":
            await asyncio.sleep(60)
        if self.mood == "refuses" or not session.authenticated:
            return "550 No"
        envelope.rcpt_tos.append(address)
        return "250 OK"


class GitHub(ThreadingHTTPServer):
    """The OAuth flow of one user, who agrees at once, at GitHub Enterprise's addresses."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), GitHubHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class GitHubHandler(BaseHTTPRequestHandler):
    API = {
        "/api/v3/user": {"id": 7, "login": "octocat", "name": None, "email": None},
        "/api/v3/user/emails": [{"email": "cat@example.org", "primary": True, "verified": True}],
    }

    def do_GET(self):
        address = urlsplit(self.path)
        if address.path == "/login/oauth/authorize":
            query = dict(parse_qsl(address.query))
            back = urlencode({"code": "the-code", "state": query["state"]})
            self.answer(302, {}, Location=f"{query['redirect_uri']}?{back}")
        elif self.headers["Authorization"] == "token the-token":
            self.answer(200, self.API[address.path])
        else:
            self.answer(401, {})

    def do_POST(self):
        sent = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        is_right = (sent["code"], sent["client_secret"]) == ("the-code", "our-secret")
        self.answer(200, {"access_token": "the-token"} if is_right else {"error": "bad"})

    def answer(self, status, body, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())
