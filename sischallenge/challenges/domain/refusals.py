class Refusal(Exception):
    """A rule says no. The message is for the person who asked; `status` is the HTTP status."""

    def __init__(self, cause: str, status: int = 403, retry_after: int | None = None) -> None:
        super().__init__(cause)
        self.status = status
        self.retry_after = retry_after


class NotFound(Exception):
    """There is no such thing, or it is not the reader's to see."""
