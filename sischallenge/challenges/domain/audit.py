from sischallenge.challenges.models import Challenge

COMMAND_LINE, THE_SITE = "(command line)", "(the site)"  # no user can have such a name


def log(challenge: Challenge, actor: object, action: str) -> None:
    challenge.audit_log.create(actor=str(actor), action=action)
