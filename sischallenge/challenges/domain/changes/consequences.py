"""The difference between two outlooks, in plain words."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import evaluator
from evaluator.errors import listed, shown
from evaluator.manifest import id_key
from evaluator.protocols import PROTOCOLS
from sischallenge.challenges.domain.access import schedule
from sischallenge.challenges.domain.changes.outlook import Outlook, PhaseOutlook, Rules
from sischallenge.challenges.domain.scoring import results
from sischallenge.challenges.models import GroundTruth, Phase, Status

FEEDBACK = [Phase.Feedback.COMBINED, Phase.Feedback.RATES, Phase.Feedback.FULL]  # least first
CHECKING_SECONDS = 20


@dataclass(frozen=True)
class Consequence:
    """One effect of a change. `figures` stand apart, since they are slow and keep changing."""

    text: str
    is_grave: bool = True
    figures: Callable[[], str] = str

    def __str__(self) -> str:
        return f"{self.text} {self.figures()}".strip()


def consequences(before: Outlook | None, after: Outlook | None) -> list[Consequence]:
    """A new challenge has none: nothing of it was hidden, and nobody relies on it."""
    if before is None:
        return []
    if after is None:
        return [_deletion(f"The challenge “{before.challenge}”", before.phases.values())]
    found = [
        _deletion(f"The phase {old.name}", [old])
        for number, old in before.phases.items()
        if number not in after.phases
    ]
    has_begun = any(one.state != "upcoming" for one in before.phases.values())
    effects = [*_publication(before, after), *_rules("", before.rules, after.rules, has_begun)]
    if before.rules["divisions"] == "none" != after.rules["divisions"]:
        text = "Existing submissions move into the first division, and count towards its limits."
        effects += [Consequence(text)] * any(one.submissions for one in before.phases.values())
    hidden = {mark for one in before.phases.values() for own in one.hidden.values() for mark in own}
    for number, new in after.phases.items():
        if old := before.phases.get(number):
            effects += [*_disclosures(old, new, hidden), *_timing(old, new), *_scores(old, new)]
        elif new.phase.public_labels and _has_hidden_labels(new, before):
            effects.append(_public_labels(new))
        found += _reveal(old, new)
    is_live = before.is_live or after.is_live
    return found + [replace(one, is_grave=one.is_grave and is_live) for one in effects]


def _deletion(name: str, phases: Iterable[PhaseOutlook]) -> Consequence:
    lost = _counted(sum(one.submissions for one in phases), "submission")
    text = f"{name} is deleted with its labels. This cannot be undone."
    return Consequence(text, figures=lambda: f"{lost} and all scores are lost.")


def _publication(before: Outlook, after: Outlook) -> Iterator[Consequence]:
    if before.challenge.draft and not after.challenge.draft:
        yield Consequence(f"The draft “{after.challenge}” becomes public.")
        for one in after.phases.values():
            if one.phase.public_labels:
                yield _public_labels(one)
    elif after.challenge.draft and not before.challenge.draft:
        yield Consequence(f"“{after.challenge}” becomes a draft, which participants cannot reach.")


def _rules(place: str, old: Rules, new: Rules, is_grave: bool) -> Iterator[Consequence]:
    for name in old:
        if old[name] != new[name]:
            was, becomes = shown(old[name], 200), shown(new[name], 200)
            yield Consequence(f"{name.capitalize()}{place}: from {was} to {becomes}.", is_grave)


def _has_hidden_labels(new: PhaseOutlook, before: Outlook) -> bool:
    own = set().union(*new.shown.values(), *new.hidden.values())
    return any(
        own & marks for one in before.hidden_labels.values() for marks in one.fingerprints.values()
    )


def _reveal(old: PhaseOutlook | None, new: PhaseOutlook) -> Iterator[Consequence]:
    if new.is_revealed and not (old and old.is_revealed):
        yield Consequence(
            f"{new.name} is revealed now, and closes for good. This cannot be undone."
        )
        if new.phase.next_ground_truth_id:
            yield Consequence("It is being re-scored, and is not final until that is done.")


def _disclosures(old: PhaseOutlook, new: PhaseOutlook, hidden: set[str]) -> Iterator[Consequence]:
    """`hidden` holds the fingerprints that any phase hid."""
    hidden_ids, shown_ids = ({id_key(name) for name in one} for one in (old.hidden, old.shown))
    if public := [
        name for name, marks in new.shown.items() if id_key(name) in hidden_ids or marks & hidden
    ]:
        yield Consequence(f"{_sequences(public, 'become')} public in {new.name}.")
    if private := [name for name in new.hidden if id_key(name) in shown_ids]:
        text = f"{_sequences(private, 'become')} private in {new.name}."
        yield Consequence(text, new.state != "upcoming")
    has_new_labels = _content(old.labels) != _content(new.labels)
    if (new.offers_labels and not old.offers_labels) or (
        new.phase.public_labels and (has_new_labels or not old.phase.public_labels)
    ):
        yield _public_labels(new)
    elif old.phase.public_labels > new.phase.public_labels or (
        old.offers_labels > new.offers_labels and not new.phase.next_ground_truth_id
    ):
        yield Consequence(f"The labels of {new.name} are no longer offered.", old.offers_labels)
    if _gives_first_masks(new) and (has_new_labels or not _gives_first_masks(old)):
        when = ", once it opens" * (new.state == "upcoming")
        yield Consequence(f"Anyone can download each object's first mask in {new.name}{when}.")
    if FEEDBACK.index(new.phase.feedback) > FEEDBACK.index(old.phase.feedback):  # type: ignore[arg-type]
        yield Consequence(f"Participants see more of every score in {new.name}, past ones too.")
    if new.has_ended and old.anonymous_teams:
        teams = _counted(old.anonymous_teams, "team")
        text = f"Anonymous entries in {new.name} get their teams' names."
        yield Consequence(text, figures=lambda: f"That concerns {teams}.")


def _gives_first_masks(one: PhaseOutlook) -> bool:
    return one.labels is not None and PROTOCOLS[one.labels.protocol].gives_first_masks


def _public_labels(one: PhaseOutlook) -> Consequence:
    when = "" if one.offers_labels and one.state != "upcoming" else ", once nothing withholds them"
    return Consequence(f"Anyone can download the labels of {one.name}{when}.")


def _timing(old: PhaseOutlook, new: PhaseOutlook) -> Iterator[Consequence]:
    has_begun = {old.state, new.state} != {"upcoming"}
    yield from _rules(f" of {new.name}", old.rules, new.rules, has_begun)
    if old.state != new.state and not new.is_revealed:
        yield Consequence(f"{new.name} is {new.state} from now on. It was {old.state}.")
    if old.has_ended and not new.has_ended:
        yield Consequence(f"The ranking of {new.name} is no longer final.")
        if new.labels and new.labels.is_outdated:
            yield Consequence(
                "Its next upload has every submission scored again, by today's rules."
            )
    for team in sorted(old.deadlines.keys() | new.deadlines.keys(), key=str):
        was, becomes = old.deadlines.get(team), new.deadlines.get(team, new.phase.closes)
        if becomes and was != becomes:
            stated = schedule.as_stated(becomes, new.phase.utc_offset)
            text = f"The deadline of the team {team} in {new.name} becomes {stated}."
            yield Consequence(text, was is not None and becomes < was)


def _scores(old: PhaseOutlook, new: PhaseOutlook) -> Iterator[Consequence]:
    if new.labels and new.labels != old.labels:
        if _content(old.labels) != _content(new.labels):
            sequences = listed(new.labels.sequence_ids)
            text = f"{new.name} gets other labels, for the sequences {sequences}."
            yield Consequence(text, new.state != "upcoming")
        if new.submissions:
            kind = "final ranking" if old.has_ended else "ranking"
            text = f"Every submission to {new.name} is scored again, so its {kind} may change."
            yield Consequence(text, figures=partial(_misfits, old, new.labels))
            if again := len(results.rejected_that_may_fit(new.labels)):
                text = (
                    "Files that earlier labels rejected are tried again, within the teams' limits."
                )
                yield Consequence(text, figures=lambda: f"That concerns {_counted(again, 'file')}.")
    elif old.basis != new.basis and (old.ranking or new.submissions):
        same_metric = old.basis["ranked_by"] == new.basis["ranked_by"]
        ground = "other sequences" if same_metric else "another metric"
        yield Consequence(f"The ranking of {new.name} rests on {ground}, and may change.")
    elif old.ranking is not None and new.ranking is not None:
        was, becomes = ([number for number, _ in one] for one in (old.ranking, new.ranking))
        if was != becomes:
            kind = "final ranking" if old.has_ended else "ranking"
            moves = partial(_moves, old.ranking, new.ranking)
            yield Consequence(f"The {kind} of {new.name} changes.", figures=moves)


def _moves(old: list[tuple[int, str]], new: list[tuple[int, str]]) -> str:
    left, came = (
        {team for _, team in {*one} - {*other}} for one, other in ((old, new), (new, old))
    )
    groups = {"Leaving": left - came, "Entering": came - left, "With another entry": left & came}
    return " ".join(f"{verb}: {listed(sorted(teams))}." for verb, teams in groups.items() if teams)


def _misfits(old: PhaseOutlook, labels: GroundTruth) -> str:
    scored = old.phase.submissions.filter(status=Status.SCORED)
    total, misfits = scored.count(), 0
    if not total or (old.labels and old.labels.manifest == labels.manifest):
        return f"That concerns {_counted(total, 'scored submission')}."
    end = time.monotonic() + CHECKING_SECONDS
    for checked, submission in enumerate(scored):
        if time.monotonic() > end:
            return (
                f"Of {total} submissions, {checked} were tried, and {misfits} will no longer fit."
            )
        try:
            with submission.file.open("rb") as file:
                evaluator.check(labels.manifest, file)
        except evaluator.InvalidInput, FileNotFoundError:
            misfits += 1
    return f"{misfits} of {_counted(total, 'submission')} will no longer fit."


def _content(labels: GroundTruth | None) -> object:
    return labels and (labels.sha256, labels.sequence_ids)


def _sequences(names: list[str], verb: str) -> str:
    if len(names) == 1:
        return f"Sequence {names[0]} {verb}s"
    if len(names) > 30:
        return f"Sequences {listed(names)} {verb}"
    return f"Sequences {listed(names[:-1])} and {names[-1]} {verb}"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + "s" * (count != 1)
