"""The findings on a submission: made on first demand in another process, and kept for a while.

They reveal the ground truth. `visibility` says who gets them.
"""

import hashlib
import logging
import shutil
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

import msgspec
from django.conf import settings
from django.core.cache import cache
from django.db.models.fields.files import FieldFile

import evaluator
from evaluator.diagnosis.findings import Findings
from evaluator.protocols import PROTOCOLS
from sischallenge.challenges.domain.refusals import Refusal
from sischallenge.challenges.domain.scoring import diagnosing
from sischallenge.challenges.models import GroundTruth, Submission
from sischallenge.challenges.models.files import own_name

logger = logging.getLogger(__name__)

KEPT_BYTES = 2**30
SECONDS = 120
TOO_MUCH = (
    "The site could not diagnose this file within its limits of time and memory. "
    "`python -m evaluator LABELS FILE --report report.html` gives the same offline."
)
_one_at_a_time = threading.Lock()


class Busy(Exception):
    """Waiting would hold one of the few threads that answer pages."""


def findings(submission: Submission, truth: GroundTruth) -> Findings:
    rules = evaluator.__version__, PROTOCOLS[truth.protocol]
    made_of = rules, str(submission.file), str(truth.file), truth.manifest
    path = settings.DATA_DIR / "diagnoses" / hashlib.sha256(repr(made_of).encode()).hexdigest()
    try:
        packed = path.read_bytes()
    except FileNotFoundError:
        if cache.get(path.name):
            raise Refusal(TOO_MUCH) from None
        if not _one_at_a_time.acquire(blocking=False):
            raise Busy from None
        try:
            packed = _make(submission, truth, path)
        finally:
            _one_at_a_time.release()
    found: Findings | str = msgspec.msgpack.decode(packed, type=Findings | str)
    if isinstance(found, str):
        raise Refusal(f"Today's rules refuse this file, so it has no diagnosis. {found}")
    return found


def _make(submission: Submission, truth: GroundTruth, path: Path) -> bytes:
    path.parent.mkdir(mode=0o700, exist_ok=True)
    _make_room(path.parent)
    with tempfile.TemporaryDirectory(dir=settings.FILE_UPLOAD_TEMP_DIR) as folder:
        made = Path(folder, "findings")
        files = (
            _copy(truth.file, Path(folder, "truth")),
            _copy(submission.file, Path(folder, "upload")),
        )
        line = [sys.executable, "-m", diagnosing.__name__, settings.SCORING_MEGABYTES, made]
        line += [*files, truth.protocol, *truth.sequence_ids]
        try:
            subprocess.run(list(map(str, line)), check=True, timeout=SECONDS)
        except subprocess.SubprocessError:
            logger.exception("No diagnosis of submission %s", submission.pk)
            cache.set(path.name, "failed", timeout=600)
            raise Refusal(TOO_MUCH) from None
        packed = made.read_bytes()
        made.replace(path)
    return packed


def _copy(file: FieldFile, folder: Path) -> Path:
    folder.mkdir()
    path = folder / own_name(file)
    with file.open("rb"), path.open("wb") as target:
        shutil.copyfileobj(file, target)
    return path


def _make_room(folder: Path) -> None:
    """The oldest go first."""
    with suppress(FileNotFoundError):  # another process is doing the same
        total = 0
        for path in sorted(folder.iterdir(), key=lambda path: -path.stat().st_mtime):
            total += path.stat().st_size
            if total > KEPT_BYTES:
                path.unlink()
