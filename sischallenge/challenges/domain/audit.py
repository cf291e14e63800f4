from sischallenge.challenges.models import Challenge

COMMAND_LINE = "(command line)"  # no user can have this name


def log(challenge: Challenge, actor: object, action: str) -> None:
    challenge.audit_log.create(actor=str(actor), action=action)
