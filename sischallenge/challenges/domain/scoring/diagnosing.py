"""Processes that read submissions. Run as a module, this one diagnoses a submission."""

import os
import resource
import sys
from contextlib import suppress
from pathlib import Path


def restrain(megabytes: int) -> None:
    """Caps the memory of this process and of its children, and lets pages come first."""
    os.nice(5)
    cap, hard_limit = megabytes * 2**20, resource.getrlimit(resource.RLIMIT_DATA)[1]
    if hard_limit == resource.RLIM_INFINITY or cap < hard_limit:
        with suppress(ValueError):  # macOS refuses it
            resource.setrlimit(resource.RLIMIT_DATA, (cap, hard_limit))


def _diagnose(
    megabytes: str, target: str, truth: str, upload: str, protocol: str, *ids: str
) -> None:
    import msgspec

    from evaluator import InvalidInput
    from evaluator.diagnosis import diagnose
    from evaluator.diagnosis.findings import findings_of

    restrain(int(megabytes))
    try:
        findings: object = findings_of(diagnose(truth, upload, protocol, ids))
    except InvalidInput as refusal:
        findings = str(refusal)
    Path(target).write_bytes(msgspec.msgpack.encode(findings))


if __name__ == "__main__":
    _diagnose(*sys.argv[1:])
