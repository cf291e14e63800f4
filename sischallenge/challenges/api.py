from typing import Annotated, Any

from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404
from ninja import File, Form, Header, Router, Status, UploadedFile
from ninja.responses import codes_4xx

from sischallenge.accounts.authentication import TOKEN_OR_ANYONE, SignedInRequest
from sischallenge.challenges import schemas
from sischallenge.challenges.domain import visibility
from sischallenge.challenges.domain.refusals import Refusal
from sischallenge.challenges.domain.submit import submit
from sischallenge.challenges.forms import UploadForm
from sischallenge.challenges.views.lookups import get_phase

router = Router()

PHASE = "/challenges/{slug:challenge}/phases/{slug:phase}"
PUBLIC: dict[str, Any] = {"auth": TOKEN_OR_ANYONE, "tags": ["Challenges"]}
OWN: dict[str, Any] = {"tags": ["Submissions"]}


@router.get("/challenges", response=list[schemas.ChallengeOut], **PUBLIC)
def list_challenges(request: HttpRequest) -> Any:
    return visibility.challenges(request.user).prefetch_related("phases")


@router.get(PHASE + "/manifest", response={200: dict[str, Any], 404: schemas.Problem}, **PUBLIC)
def get_manifest(request: HttpRequest, challenge: str, phase: str) -> Any:
    """Sequence ids, lengths, frame sizes and categories: the input of `evaluator.check`."""
    truth = get_phase(request, challenge, phase).ground_truth
    if truth is None:
        raise Http404
    return truth.manifest


@router.get(
    PHASE + "/leaderboard", response={200: schemas.LeaderboardOut, 404: schemas.Problem}, **PUBLIC
)
def get_leaderboard(request: HttpRequest, challenge: str, phase: str) -> Any:
    """Each team's best submission, best first. Needs no token."""
    return visibility.leaderboard(get_phase(request, challenge, phase))


@router.post(
    PHASE + "/submissions", response={202: schemas.Accepted, codes_4xx: schemas.Problem}, **OWN
)
def create_submission(
    request: SignedInRequest,
    challenge: str,
    phase: str,
    file: File[UploadedFile],
    method: Form[str] = "",
    key: Annotated[str, Header(alias="Idempotency-Key", max_length=200)] = "",
) -> Any:
    """Upload a file for scoring, then poll the submission until it is no longer pending.

    Refusals: 401 no token, 403 closed, 413 too large, 429 over quota (with `Retry-After`).
    Sending the same `Idempotency-Key` again returns the first submission and costs nothing.
    """
    target = get_phase(request, challenge, phase)
    form = UploadForm({"method": method}, {"upload": file})  # type: ignore[arg-type]
    if not form.is_valid():
        causes = (f"`{name}`: {' '.join(map(str, errors))}" for name, errors in form.errors.items())
        raise Refusal(" ".join(causes), status=422)
    details = form.cleaned_data
    submission = submit(target, request.user, details.pop("upload"), idempotency_key=key, **details)
    return Status(202, submission)


@router.get(
    "/submissions/{int:id}",
    response={200: schemas.SubmissionOut, codes_4xx: schemas.Problem},
    **OWN,
)
def get_submission(request: SignedInRequest, id: int) -> Any:
    """`rejected` is the file's fault, and `failed` is ours: `error` says why."""
    submission = get_object_or_404(visibility.submissions(request.user), pk=id)
    phase, result = submission.phase, submission.result
    return {
        "id": submission.pk,
        "status": submission.status,
        "challenge": phase.challenge.slug,
        "phase": phase.slug,
        "method": submission.method,
        "arrived_at": submission.arrived_at,
        "protocol": result and result.ground_truth.protocol,
        "error": (result and result.error) or None,
        "warnings": result.warnings if result else [],
        "scores": visibility.ScoreView(phase, request.user).of(submission),
    }
