from sischallenge.challenges.admin import challenges, phases, submissions, teams  # noqa: F401
