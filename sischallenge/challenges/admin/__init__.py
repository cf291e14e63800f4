from sischallenge.challenges.admin import (  # noqa: F401
    audit_log,
    challenges,
    content,
    phases,
    submissions,
    teams,
    users,
)
