import fcntl
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command


def ensure_migrated() -> None:
    """Lets any command be the first that a new or upgraded site runs."""
    with one_at_a_time("migrate"):
        call_command("migrate", verbosity=0, interactive=False)


@contextmanager
def one_at_a_time(job: str) -> Iterator[None]:
    """Among the commands that share a data folder. The lock ends with its process."""
    with (settings.DATA_DIR / f"{job}.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
