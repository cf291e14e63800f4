"""The API, with retries."""

import sys
import time
from typing import IO, Any
from uuid import uuid4

import httpx

RETRY_PAUSES = (1, 2, 4, 8, 15)
PASSING_TROUBLE = (502, 503, 504)
POLL_SECONDS = (0.2, 2)  # the first pause, and the longest


class Failure(Exception):
    """Its message is for the user."""


class Site:
    def __init__(self, url: str, token: str) -> None:
        if not url:
            raise Failure("No site is known. Run `sis login URL`, or set SIS_URL and SIS_TOKEN.")
        if not (token.isascii() and token.isprintable()):
            raise Failure("The token has characters that no token has. Copy it again.")
        self.url = url
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._http = httpx.Client(
            base_url=f"{url}/api/v1", headers=headers, timeout=httpx.Timeout(120, connect=10)
        )

    def get(self, path: str, **query: Any) -> Any:
        return self._request(
            "GET", path, params={name: value for name, value in query.items() if value}
        )

    def upload(self, phase: str, name: str, file: IO[bytes], fields: dict[str, Any]) -> Any:
        """Each try has the same key, so one whose answer was lost is not entered twice."""
        headers = {"Idempotency-Key": uuid4().hex}
        files = {"file": (name, file)}
        return self._request(
            "POST", f"{phase}/submissions", files=files, data=fields, headers=headers
        )

    def post(self, path: str, fields: dict[str, str], files: dict[str, tuple[str, bytes]]) -> Any:
        return self._request("POST", path, data=fields, files=files)

    def submission(self, number: int, wait: bool) -> Any:
        pause, longest = POLL_SECONDS
        while True:
            found = self.get(f"/submissions/{number}")
            if not wait or found["status"] not in ("queued", "running"):
                return found
            time.sleep(pause)
            pause = min(1.5 * pause, longest)

    def _request(self, method: str, path: str, **options: Any) -> Any:
        for pause in (*RETRY_PAUSES, None):
            try:
                response = self._http.request(method, path, **options)
            except httpx.UnsupportedProtocol:
                raise Failure(f"{self.url} is not a web address.") from None
            except httpx.TransportError as error:
                trouble = f"No answer from {self.url} ({error})."
            else:
                if response.status_code not in PASSING_TROUBLE:
                    return self._answer(response)
                trouble = f"{self.url} is unavailable (HTTP {response.status_code})."
            if pause:
                print(f"{trouble} Trying again in {pause} s.", file=sys.stderr)
                time.sleep(pause)
        raise Failure(trouble)

    def _answer(self, response: httpx.Response) -> Any:
        if response.is_redirect:
            raise Failure(f"The site has moved to {response.headers['Location']}. Log in there.")
        try:
            answer = response.json()
        except ValueError:
            raise Failure(
                f"Unexpected answer from {response.url}: HTTP {response.status_code}."
            ) from None
        if response.status_code == 401:
            raise Failure(f"The token is missing or not valid. Run `sis login {self.url}`.")
        if response.is_error:
            raise Failure(answer.get("detail", f"HTTP {response.status_code}"))
        return answer
