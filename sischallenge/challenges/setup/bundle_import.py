"""A challenge from a bundle."""

from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

from django import forms
from django.db import transaction

from evaluator.errors import shown
from sischallenge.challenges.models import Challenge, Phase
from sischallenge.challenges.setup.bundle_files import (
    MANIFEST,
    InvalidBundle,
    bundle_folder,
    open_file,
)
from sischallenge.challenges.setup.bundle_format import read_manifest
from sischallenge.challenges.setup.forms import ChallengeForm, PhaseForm

KEYS = {"labels": "ground_truth", "__all__": ""}  # where a form's name is not the bundle's


@transaction.atomic
def import_bundle(source: Path | IO[bytes]) -> Challenge:
    """Creates or updates, wholly or not at all. Phases that the bundle lacks are kept."""
    with bundle_folder(source) as root, ExitStack() as files:
        manifest = read_manifest(root)
        phases = manifest.get("phases", [])
        slugs = [phase.get("slug") for phase in phases]
        if not phases or len(set(slugs)) < len(slugs):
            raise InvalidBundle(
                f"{MANIFEST}: list at least one of `phases`, each with its own slug."
            )

        existing = Challenge.objects.filter(slug=manifest.get("slug")).first()
        form = ChallengeForm(manifest, instance=existing)
        form.phases_with_new_labels = slugs
        if problems := _problems(form, MANIFEST):
            raise InvalidBundle(*problems)
        form.store()

        phase_forms = []
        for phase in phases:
            place = f"{MANIFEST}, phase {shown(phase.get('slug', 'without a slug'))}"
            try:
                phase_forms.append(_phase_form(form.instance, phase, root, files))
                problems += _problems(phase_forms[-1], place)
            except InvalidBundle as error:
                problems.append(f"{place}, ground_truth: {error}")
        if problems:
            raise InvalidBundle(*problems)
        for phase_form in phase_forms:
            phase_form.store()
    challenge: Challenge = form.instance
    return challenge


def _phase_form(
    challenge: Challenge, phase: dict[str, Any], root: Path, files: ExitStack
) -> PhaseForm:
    if "ground_truth" not in phase:
        raise InvalidBundle("Name the file or folder that holds the labels.")
    labels = files.enter_context(open_file(root, phase["ground_truth"]))
    defaults = {
        "challenge": challenge.pk,
        "title": phase.get("slug"),
        "feedback": Phase.Feedback.RATES,
    }
    existing = challenge.phases.filter(slug=phase.get("slug")).first()
    return PhaseForm(defaults | phase, {"labels": labels}, instance=existing)


def _problems(form: forms.BaseForm, place: str) -> list[str]:
    problems = []
    for name, errors in form.errors.as_data().items():
        for error in errors:
            message = " ".join(error.messages)
            if error.code == "invalid_choice":
                known = [
                    str(value) for value, _ in getattr(form.fields[name], "choices", []) if value
                ]
                message = f"{shown(form.data[name])} is not one of: {', '.join(known)}."
            problems.append(f"{place}, {KEYS.get(name, name)}".rstrip(", ") + f": {message}")
    return problems
