from typing import Annotated, Any

import msgspec
from django.forms import BaseForm
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils import timezone
from ninja import File, Form, Header, Query, Router, Status, UploadedFile
from ninja.responses import codes_4xx

from evaluator.errors import listed
from sischallenge.accounts.authentication import TOKEN_OR_ANYONE, SignedInRequest
from sischallenge.challenges.api import schemas
from sischallenge.challenges.domain.access import memberships, quota, visibility
from sischallenge.challenges.domain.refusals import Refusal
from sischallenge.challenges.domain.submissions import choices
from sischallenge.challenges.domain.submissions.accepting import submit
from sischallenge.challenges.domain.submissions.feedback import ScoreView, listing
from sischallenge.challenges.domain.teams.fact_sheets import Subject, questions
from sischallenge.challenges.exports import tables
from sischallenge.challenges.forms.fact_sheet import FactSheetForm
from sischallenge.challenges.forms.participants import MethodForm, UploadForm
from sischallenge.challenges.models import Submission
from sischallenge.challenges.views import lookups
from sischallenge.challenges.views.lookups import get_own_submission, get_phase
from sischallenge.challenges.views.submissions import PAGE_SIZE

router = Router()

PHASE = "/challenges/{slug:challenge}/phases/{slug:phase}"
PUBLIC: dict[str, Any] = {"auth": TOKEN_OR_ANYONE, "tags": ["Challenges"]}
REFUSALS = {codes_4xx: schemas.Problem}
OWN: dict[str, Any] = {"tags": ["Submissions"]}
ONE: dict[str, Any] = {"response": {200: schemas.SubmissionOut, **REFUSALS}, "exclude_unset": True}
SHEET: dict[str, Any] = {"response": {200: list[schemas.QuestionOut], **REFUSALS}}


@router.get("/challenges", response=list[schemas.ChallengeOut], **PUBLIC)
def list_challenges(request: HttpRequest) -> Any:
    return visibility.challenges(request.user).prefetch_related("phases", "divisions")


@router.get(PHASE + "/manifest", response={200: dict[str, Any], 404: schemas.Problem}, **PUBLIC)
def get_manifest(request: HttpRequest, challenge: str, phase: str) -> Any:
    """Sequence ids, lengths, frame sizes and categories: the input of `evaluator.check`."""
    if manifest := visibility.manifest(get_phase(request, challenge, phase)):
        return manifest
    raise Http404


@router.get(
    PHASE + "/leaderboard",
    response={200: schemas.LeaderboardOut, 404: schemas.Problem},
    by_alias=True,
    **PUBLIC,
)
def get_leaderboard(
    request: HttpRequest,
    challenge: str,
    phase: str,
    division: str = "",
    class_name: Annotated[str, Query(alias="class")] = "",
) -> Any:
    """Each team's entry, best first. Needs no token."""
    board = lookups.get_leaderboard(request, get_phase(request, challenge, phase), False)
    return HttpResponse(tables.as_json(board), "application/json")


@router.get("/me", response={200: schemas.Me, **REFUSALS}, **OWN)
def get_me(request: SignedInRequest) -> Any:
    """Whose token this is."""
    return request.user


@router.get(PHASE + "/quota", response={200: list[schemas.QuotaOut], **REFUSALS}, **OWN)
def get_quota(request: SignedInRequest, challenge: str, phase: str) -> Any:
    """What your team has left in each division. Null is no limit."""
    found = get_phase(request, challenge, phase)
    team = memberships.team_of(request.user, found.challenge)
    return quota.by_division(found, team, request.user, timezone.now())


@router.post(PHASE + "/submissions", response={202: schemas.Accepted, **REFUSALS}, **OWN)
def create_submission(
    request: SignedInRequest,
    challenge: str,
    phase: str,
    file: File[UploadedFile],
    fields: Form[schemas.Upload],
    key: Annotated[str, Header(alias="Idempotency-Key", max_length=200, pattern=r"^[ -~]*$")] = "",
) -> Any:
    """Upload a file, then poll the submission until it is neither `queued` nor `running`.

    Refusals: 401 no token, 403 closed or not admitted, 413 too large, 429 over quota (with
    `Retry-After`). The same `Idempotency-Key`, or content that your team has already entered,
    returns the earlier submission and costs nothing. Content that comes again gives it the new
    details, and restores it if it was withdrawn.
    """
    found = get_phase(request, challenge, phase)
    form = UploadForm(found.challenge, fields.dict(), {"upload": file})
    if "division" in form.fields:
        form.fields["division"].required = False
    details = _cleaned(form)
    if fields.anonymous is None:
        del details["anonymous"]
    return Status(
        202, submit(found, request.user, details.pop("upload"), idempotency_key=key, **details)
    )


@router.get("/submissions", response={200: list[schemas.SubmissionInList], **REFUSALS}, **OWN)
def list_submissions(
    request: SignedInRequest,
    challenge: Annotated[str, Query(pattern=r"^[\w-]*$")] = "",
    page: Annotated[int, Query(ge=1, le=10**6)] = 1,
) -> Any:
    """Your teams' submissions, newest first and 50 to a page, with their combined scores."""
    own = visibility.own_submissions(request.user)
    if challenge:
        own = own.filter(phase__challenge__slug=challenge)
    rows = listing(own[(page - 1) * PAGE_SIZE : page * PAGE_SIZE], request.user)
    return [_describe(one, view, scores and {"combined": scores}) for one, view, scores in rows]


@router.get("/submissions/{int:id}", **ONE, **OWN)
def get_submission(request: SignedInRequest, id: int) -> Any:
    """`rejected` is the file's fault, and `failed` is ours: `error` says why."""
    found = get_object_or_404(visibility.submissions(request.user), pk=id)
    view = ScoreView(found.phase, request.user)
    return _describe(found, view, view.of(found))


@router.patch("/submissions/{int:id}", **ONE, **OWN)
def change_submission(request: SignedInRequest, id: int, changes: schemas.Changes) -> Any:
    """Choose it for the leaderboard, withdraw it, or describe it. Only the given fields change."""
    given = changes.dict(exclude_unset=True)
    if unknown := msgspec.json.decode(request.body or b"{}").keys() - given.keys():
        raise Refusal(f"Unknown fields: {listed(sorted(unknown))}.", status=422)
    valid = _cleaned(MethodForm(given))
    choices.change(
        get_own_submission(request, id), **{name: valid.get(name, given[name]) for name in given}
    )
    return get_submission(request, id)


@router.get("/challenges/{slug:challenge}/answers", **SHEET, **OWN)
def get_team_answers(request: SignedInRequest, challenge: str) -> Any:
    """The questions about your team, with its answers."""
    return _sheet(lookups.get_own_team(request, challenge))


@router.post("/challenges/{slug:challenge}/answers", **SHEET, **OWN)
def answer_for_team(request: SignedInRequest, challenge: str) -> Any:
    """Send a form with a field for each slug to answer. An empty one removes its answer."""
    return _answer(request, lookups.get_own_team(request, challenge))


@router.get("/submissions/{int:id}/answers", **SHEET, **OWN)
def get_submission_answers(request: SignedInRequest, id: int) -> Any:
    """The questions about a submission, with its answers."""
    return _sheet(get_own_submission(request, id))


@router.post("/submissions/{int:id}/answers", **SHEET, **OWN)
def answer_for_submission(request: SignedInRequest, id: int) -> Any:
    """Send a form with a field for each slug to answer. An empty one removes its answer."""
    return _answer(request, get_own_submission(request, id))


def _answer(request: SignedInRequest, subject: Subject) -> list[dict[str, Any]]:
    pdfs = set(questions(subject).filter(kind="pdf").values_list("slug", flat=True))
    fields, emptied = request.POST.copy(), {slug for slug in pdfs if request.POST.get(slug) == ""}
    fields.setlist("_remove", list(emptied))
    form = FactSheetForm(subject, fields, request.FILES)
    texts = (form.fields.keys() - pdfs) | emptied
    if (
        request.POST.keys() - texts
        or request.FILES.keys() - pdfs
        or not (request.POST or request.FILES)
    ):
        names = listed(f"{slug} (a file)" if slug in pdfs else slug for slug in form.fields)
        raise Refusal(f"Send a form with any of these fields: {names or '(none)'}.", status=422)
    _cleaned(form)
    form.save()
    return _sheet(subject)


def _sheet(subject: Subject) -> list[dict[str, Any]]:
    form = FactSheetForm(subject)
    values = {**form.initial, **{slug: one.value for slug, one in form.answers.items()}}
    names = ("slug", "title", "kind", "options", "required", "public")
    return [
        {name: getattr(one, name) for name in names} | {"answer": values.get(one.slug, "")}
        for one in form.questions
    ]


def _cleaned(form: BaseForm) -> dict[str, Any]:
    if not form.is_valid():
        causes = (f"`{name}`: {' '.join(map(str, errors))}" for name, errors in form.errors.items())
        raise Refusal(" ".join(causes), status=422)
    return form.cleaned_data


def _describe(one: Submission, view: ScoreView, scores: object) -> dict[str, Any]:
    own = ["id", "status", "check_only", "removed", "arrived_at", *schemas.Changes.model_fields]
    return {name: getattr(one, name) for name in own} | {
        "challenge": one.phase.challenge.slug,
        "phase": one.phase.slug,
        "division": one.division and one.division.slug,
        "on_leaderboard": view.stands(one),
        "protocol": one.phase.ground_truth and one.phase.ground_truth.protocol,
        "revision": one.phase.ground_truth and one.phase.ground_truth.revision,
        "ranked_by": one.phase.columns.ranked_by,
        "error": (one.result and one.result.error) or None,
        "warnings": one.result.warnings if one.result else [],
        "scores": scores,
    }
