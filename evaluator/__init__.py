"""Score mask tracks with HOTA, CLEAR and Identity, or with video AP. Files in, scores out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evaluator.diagnosis import diagnose as diagnose
    from evaluator.errors import InvalidInput as InvalidInput
    from evaluator.manifest import Manifest as Manifest
    from evaluator.reports.report import Report as Report
    from evaluator.scoring import check as check
    from evaluator.scoring import evaluate as evaluate
    from evaluator.truth import GroundTruth as GroundTruth
    from evaluator.truth import load_ground_truth as load_ground_truth
    from evaluator.writer import SubmissionWriter as SubmissionWriter

__version__ = "0.4.0"

# Loaded on first use: importing Numba takes longer than scoring does.
_MODULES = {
    "GroundTruth": "truth",
    "InvalidInput": "errors",
    "Manifest": "manifest",
    "Report": "reports.report",
    "SubmissionWriter": "writer",
    "check": "scoring",
    "diagnose": "diagnosis",
    "evaluate": "scoring",
    "load_ground_truth": "truth",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'evaluator' has no attribute {name!r}")
    return getattr(import_module(f"evaluator.{_MODULES[name]}"), name)
