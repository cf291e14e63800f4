from django.core.management import call_command


def ensure_migrated() -> None:
    """Lets any command be the first that a new or upgraded site runs."""
    call_command("migrate", verbosity=0, interactive=False)
