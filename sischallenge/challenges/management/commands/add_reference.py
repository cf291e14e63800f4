import hashlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files import File
from django.core.management import BaseCommand, CommandError, CommandParser

import evaluator
from evaluator.errors import listed
from sischallenge.challenges.domain import audit
from sischallenge.challenges.domain.refusals import Refusal
from sischallenge.challenges.domain.scoring import ground_truth
from sischallenge.challenges.domain.scoring.results import require_todays_rules
from sischallenge.challenges.domain.submissions.accepting import submit_reference
from sischallenge.challenges.exports.starter_kit import baselines_can_enter
from sischallenge.challenges.models import FirstMasks, GroundTruth, Phase
from sischallenge.database import ensure_migrated


class Command(BaseCommand):
    help = "Run a baseline on a phase's sequences, and enter its output as a reference entry."

    def add_arguments(self, parser: CommandParser) -> None:
        for name in ("challenge", "phase", "preset", "dataset"):
            parser.add_argument(name, metavar=name.upper())
        parser.add_argument("--name", help="on the leaderboard; default: the preset's")
        parser.add_argument("--division", metavar="SLUG", help="default: the challenge's first")
        passed_on = parser.add_argument_group("as for `python -m baseline run`").add_argument
        passed_on("--weights", metavar="DIR")
        passed_on("--animals", metavar="N", type=int)
        passed_on("--small", action="store_true")
        passed_on("--set", metavar="STAGE.OPTION=VALUE", action="append", default=[])
        passed_on("--without", metavar="STAGE,STAGE")

    def handle(self, *_: Any, **options: Any) -> None:
        ensure_migrated()
        phase = _phase(options["challenge"], options["phase"])
        truth = ground_truth.newest(phase)
        if not truth or not baselines_can_enter(truth):
            raise CommandError(
                "The baselines find masks of one class, which this phase cannot score."
            )
        division = phase.challenge.divisions.filter(slug=options["division"]).first()
        if options["division"] and not division:
            known = listed(phase.challenge.divisions.values_list("slug", flat=True))
            raise CommandError(f"The division must be one of: {known or '(there are none)'}.")
        method = Path(options["preset"]).stem[:100]
        name = (options["name"] or method)[:160]
        if phase.challenge.teams.filter(name__iexact=name, is_reference=False).exists():
            raise CommandError(f"A participating team is named {name}. Choose another --name.")
        try:
            require_todays_rules(phase)
        except Refusal as refusal:
            raise CommandError(refusal) from None
        results = _run_baseline(options, truth)
        try:
            evaluator.check(truth.manifest, results)
            with results.open("rb") as file:
                upload = File(file, f"{method}{results.suffix}")
                submission = submit_reference(
                    name, phase, None, upload, method=method, division=division
                )
        except (evaluator.InvalidInput, Refusal) as error:
            raise CommandError(f"{error}\nThe baseline's output is kept in {results}.") from None
        results.unlink()
        audit.log(
            phase.challenge, audit.COMMAND_LINE, f"Added a reference entry to {phase}: {name}"
        )
        address = settings.BASE_URL + submission.get_absolute_url()
        self.stdout.write(f"Entered {name}. The site's workers score it: {address}")


def _phase(challenge: str, phase: str) -> Phase:
    if found := Phase.objects.filter(challenge__slug=challenge, slug=phase).first():
        return found
    known = listed(" ".join(one) for one in Phase.objects.values_list("challenge__slug", "slug"))
    raise CommandError(f"There is no such challenge and phase. There is: {known or 'none'}.")


def _run_baseline(options: dict[str, Any], truth: GroundTruth) -> Path:
    """In a process of its own. The same call gets the same file, so that it can resume."""
    words = [options["preset"], options["dataset"], f"--sequences={','.join(truth.sequence_ids)}"]
    names = ("weights", "without", "animals")
    words += [f"--{name}={options[name]}" for name in names if options[name]]
    words += [f"--set={setting}" for setting in options["set"]] + ["--small"] * options["small"]
    name = f"reference-{hashlib.sha256(repr(words).encode()).hexdigest()[:12]}"
    results: Path = settings.DATA_DIR / f"{name}{truth.format.suffix}"
    with tempfile.TemporaryDirectory() as folder:
        (manifest := Path(folder, "manifest.json")).write_text(json.dumps(truth.manifest))
        words += [f"--like={manifest}", f"--out={results}"]
        if masks := FirstMasks.objects.filter(ground_truth=truth).first():
            with masks.file.open("rb") as file:
                (prompts := Path(folder, "first-masks.zip")).write_bytes(file.read())
            words.append(f"--first-masks={prompts}")
        if subprocess.run(
            [sys.executable, "-m", "baseline", "run", *words], check=False
        ).returncode:
            raise CommandError("The baseline did not finish, so nothing was entered.")
    return results
