"""A grant is refused unless it gives the team something that it can use."""

from django.utils import timezone

from sischallenge.challenges.domain.access import schedule
from sischallenge.challenges.models import Phase, Team
from sischallenge.challenges.setup.content_forms import SetupForm, require_same_challenge, value_of
from sischallenge.challenges.setup.fields import ZonedTimeField


class GrantForm(SetupForm):
    closes = ZonedTimeField(label="Later deadline")

    def clean(self) -> None:
        super().clean()
        require_same_challenge(self, "team")
        if not self.errors and (
            cause := self._why_useless(value_of(self, "phase"), value_of(self, "team"))
        ):
            self.add_error(None, cause)

    def _why_useless(self, phase: Phase, team: Team) -> str | None:
        closes, extra = self.cleaned_data["closes"], self.cleaned_data["extra_submissions"]
        now = timezone.now()
        if phase.private_sequences and schedule.is_revealed(phase):
            return "This phase is revealed, so it takes no more uploads."
        if not (closes or extra):
            return "Give extra submissions, a later deadline, or both."
        if extra and phase.daily_limit is None and phase.total_limit is None:
            return "This phase has no limit on submissions, so extra ones change nothing."
        if not closes:
            is_closed = schedule.state(phase, now, team) == "closed"
            return "The team's deadline has passed. Give it a later one too." if is_closed else None
        if phase.closes is None:
            return "This phase has no deadline, so there is none to extend."
        if closes <= max(phase.closes, now):
            return "The later deadline must lie in the future, and after the phase's own."
        if phase.private_sequences and phase.reveal and closes > phase.reveal:
            reveal = schedule.as_stated(phase.reveal, phase.utc_offset)
            return f"The reveal on {reveal} closes the phase. Move that first, or end before it."
        return None
