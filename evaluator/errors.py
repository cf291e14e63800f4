"""How the evaluator refuses an input, and how it quotes one."""

from collections.abc import Iterable

MAX_PROBLEMS = 20


class InvalidInput(Exception):
    """A file cannot be scored. Each of `problems` gives a place, a cause and a fix."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = list(problems[:MAX_PROBLEMS])

    def __str__(self) -> str:
        more = ["Further problems are not listed."] if len(self.args) > MAX_PROBLEMS else []
        return "\n".join(self.problems + more)


def shown(value: object, width: int = 60) -> str:
    """A value from a user's file, cut short and without control characters."""
    text = str(value)
    printable = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text[:width])
    return printable + ("..." if len(text) > width else "")


def listed(values: Iterable[object], most: int = 30) -> str:
    items = list(values)
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(shown(item) for item in items[:most]) + more
