"""A challenge from a bundle."""

from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Any

from django import forms
from django.db import IntegrityError
from django.utils import timezone

from evaluator.diagnosis import pictures
from evaluator.errors import listed, shown
from sischallenge.accounts.models import User
from sischallenge.challenges.domain import audit
from sischallenge.challenges.domain.access import visibility
from sischallenge.challenges.domain.changes.applying import Change, applying
from sischallenge.challenges.domain.changes.downloads import leaks
from sischallenge.challenges.domain.changes.outlook import outlook
from sischallenge.challenges.domain.refusals import Refusal
from sischallenge.challenges.models import Challenge, Phase
from sischallenge.challenges.setup import bundle_files, content_forms
from sischallenge.challenges.setup.bundle_files import MANIFEST, InvalidBundle
from sischallenge.challenges.setup.bundle_format import SHORT_SCORES, read_manifest
from sischallenge.challenges.setup.fields import ZonedTimeField
from sischallenge.challenges.setup.forms import TIMES, ChallengeForm, PhaseForm

Item = dict[str, Any]
KEYS = {"labels": "ground_truth", "__all__": ""}  # where a form's name is not the bundle's


def import_bundle(
    source: Path | IO[bytes], organizer: User | None = None, confirmed: str = "", copy_as: str = ""
) -> Challenge:
    """Creates or updates, wholly or not at all. Whatever the bundle does not list is kept.

    With no `organizer`, it acts for the operator, who may do anything. With `copy_as`, it makes a
    new draft of that slug. Raises `InvalidBundle` or `NeedsConfirmation`.
    """
    with bundle_files.bundle_folder(source) as root, ExitStack() as open_files:
        manifest = read_manifest(root)
        _require_distinct_items(manifest)
        manifest = _as_copy(manifest, copy_as) if copy_as else manifest
        existing = Challenge.objects.filter(slug=manifest.get("slug")).first()
        if existing and copy_as:
            raise InvalidBundle(f"There is a challenge {copy_as} already. Name the copy otherwise.")
        if organizer and not visibility.may_import_over(organizer, existing):
            raise InvalidBundle("The bundle's slug is not that of a challenge which you organize.")
        challenge = existing or Challenge()
        action = "Imported a bundle" + " as a copy" * bool(copy_as)
        try:
            with applying(Change(organizer or audit.COMMAND_LINE, action, confirmed), [challenge]):
                _Import(root, open_files, manifest, challenge).run()
                if copy_as and (copy := outlook(challenge.pk)):  # its labels are hidden again
                    for download, _ in leaks(None, copy):
                        download.delete()
                if organizer and not existing:
                    challenge.organizers.add(organizer)
        except Refusal as refusal:
            raise InvalidBundle(str(refusal)) from None
        except IntegrityError:
            raise InvalidBundle("Another import has just made this challenge. Try again.") from None
    return challenge


def _as_copy(manifest: Item, slug: str) -> Item:
    """A draft, without the dates that have passed."""

    def has_passed(key: str, value: Any) -> bool:
        with suppress(forms.ValidationError):  # which the phase's form reports
            if key in TIMES:
                return bool(ZonedTimeField().clean(value) <= timezone.now())
        return False

    phases = [
        {key: value for key, value in phase.items() if not has_passed(key, value)}
        for phase in manifest["phases"]
    ]
    title = f"{manifest.get('title', slug)[:190]} (copy)"
    return manifest | {"slug": slug, "title": title, "draft": True, "phases": phases}


def _require_distinct_items(manifest: Item) -> None:
    if not manifest.get("phases"):
        raise InvalidBundle(f"{MANIFEST}: list at least one of `phases`.")
    lists = [
        (manifest, "phases", "slug"),
        (manifest, "divisions", "slug"),
        (manifest, "pages", "slug"),
        (manifest, "questions", "slug"),
        (manifest, "downloads", "title"),
    ]
    for owner, name, key in [
        *lists,
        *((phase, "published", "name") for phase in manifest["phases"]),
    ]:
        keys = [(item.get(key), item.get("division")) for item in owner.get(name, [])]
        if len(set(keys)) < len(keys):
            raise InvalidBundle(f"{MANIFEST}: each of `{name}` needs a {key} of its own.")


class _Import:
    """Feeds the bundle to the admin's forms, and gathers what they object to."""

    def __init__(
        self, root: Path, open_files: ExitStack, manifest: Item, challenge: Challenge
    ) -> None:
        self.challenge = challenge
        self.root, self.open_files, self.manifest = root, open_files, manifest
        self.problems: list[str] = []

    def run(self) -> None:
        form = ChallengeForm(self.manifest, instance=self.challenge)
        form.phases_with_new_labels = [phase.get("slug") for phase in self.manifest["phases"]]
        self._check(form, MANIFEST)
        self._stop_at_problems()
        form.store()

        for item in self.manifest.get("divisions", []):
            self._save(content_forms.DivisionForm, self.challenge.divisions, "slug", item)
        for item in self.manifest.get("pages", []):
            self._save(
                content_forms.PageForm, self.challenge.pages, "slug", item | self._body(item)
            )
        for item in self.manifest.get("questions", []):
            item = {"about": "submission", "kind": "text"} | item
            item["choices"] = "\n".join(item.get("choices", []))
            self._save(content_forms.QuestionForm, self.challenge.questions, "slug", item)
        phases = [(item, self._phase_form(item)) for item in self.manifest["phases"]]
        self._stop_at_problems()  # before any labels are stored
        for item, phase_form in phases:
            phase_form.store()
            for result in item.get("published", []):
                self._publish(phase_form.instance, result)
        for item in self.manifest.get("downloads", []):
            files = self._open("file", item["file"], "downloads") if "file" in item else {}
            if files and bundle_files.inside(self.root, item["file"]).is_dir():
                raise InvalidBundle(f"The download {shown(item['file'])} is a folder. Zip it.")
            self._save(content_forms.DownloadForm, self.challenge.downloads, "title", item, files)
        self._stop_at_problems()

    def _phase_form(self, item: Item) -> PhaseForm:
        slug = item.get("slug")
        place = f"{MANIFEST}, phase {shown(slug or 'without a slug')}"
        if "ground_truth" not in item:
            raise InvalidBundle(f"{place}: name the file or folder of its `ground_truth`.")
        files = self._open("labels", item["ground_truth"], f"phase {shown(slug)}, ground_truth")
        if files and "frames" in item:
            files |= self._open(
                "pictures", item["frames"], f"phase {shown(slug)}, frames", pictures.SUFFIXES
            )
        defaults: Item = {
            "challenge": self.challenge.pk,
            "title": slug,
            "feedback": Phase.Feedback.RATES,
            "rank_by": "",
            "sequences": [],
            "private_sequences": [],
        }
        form = PhaseForm(
            defaults | item, files, instance=self.challenge.phases.filter(slug=slug).first()
        )
        if files:
            self._check(form, place)
        return form

    def _publish(self, phase: Phase, item: Item) -> None:
        divisions = dict(self.challenge.divisions.values_list("slug", "pk"))
        division = divisions.get(item.get("division", ""))
        if "division" in item and not division:
            known = listed(divisions) or "(the challenge has none)"
            self.problems.append(
                f"{MANIFEST}, published: division {shown(item['division'])} is not in: {known}."
            )
        scores = {name: item[name] for name in SHORT_SCORES if name in item} | item.get(
            "scores", {}
        )
        item = item | {"phase": phase.pk, "division": division, "scores": scores}
        self._save(
            content_forms.PublishedResultForm,
            phase.published.filter(division=division),
            "name",
            item,
        )

    def _body(self, page: Item) -> Item:
        if "file" not in page:
            return {}
        try:
            return {"body": bundle_files.inside(self.root, page["file"]).read_text("utf-8-sig")}
        except UnicodeDecodeError, IsADirectoryError:
            raise InvalidBundle(f"{shown(page['file'])} is not UTF-8 text.") from None

    def _open(self, field: str, name: str, place: str, suffixes: tuple[str, ...] = ()) -> Any:
        try:
            file = bundle_files.open_file(self.root, name, suffixes)
            return {field: self.open_files.enter_context(file)}
        except InvalidBundle as error:
            self.problems.append(f"{MANIFEST}, {place}: {error}")
            return {}

    def _save(self, form_class: Any, rows: Any, key: str, item: Item, files: Any = None) -> None:
        existing = rows.filter(**{key: item.get(key)}).first()
        form = form_class({"challenge": self.challenge.pk} | item, files, instance=existing)
        kind = form.instance._meta.verbose_name
        if self._check(form, f"{MANIFEST}, {kind} {shown(item.get(key, f'without a {key}'))}"):
            form.store()

    def _check(self, form: forms.BaseForm, place: str) -> bool:
        for name, errors in form.errors.as_data().items():
            for error in errors:
                message = " ".join(error.messages)
                if error.code == "invalid_choice":
                    choices = getattr(form.fields[name], "choices", [])
                    known = listed(value for value, _ in choices if value)
                    message = f"{shown(form.data[name])} is not one of: {known}."
                self.problems.append(
                    f"{place}, {KEYS.get(name, name)}".rstrip(", ") + f": {message}"
                )
        return form.is_valid()

    def _stop_at_problems(self) -> None:
        if self.problems:
            raise InvalidBundle(*self.problems)
