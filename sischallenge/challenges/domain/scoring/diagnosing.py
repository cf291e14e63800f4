"""The child process that diagnoses a submission. It needs no Django."""

import sys
from pathlib import Path

import msgspec

from evaluator import InvalidInput, diagnose
from evaluator.diagnosis.findings import findings_of
from sischallenge.challenges.domain.scoring.restraint import restrain


def _diagnose(
    megabytes: str, target: str, truth: str, upload: str, protocol: str, *ids: str
) -> None:
    restrain(int(megabytes))
    try:
        findings: object = findings_of(diagnose(truth, upload, protocol, ids))
    except InvalidInput as refusal:
        findings = str(refusal)
    Path(target).write_bytes(msgspec.msgpack.encode(findings))


if __name__ == "__main__":
    _diagnose(*sys.argv[1:])
