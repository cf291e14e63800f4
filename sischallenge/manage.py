"""The `sischallenge` command, which is also `python manage.py`."""

import os
import sys
from pathlib import Path

from evaluator.support.process import exit_quickly


def main() -> None:
    if sys.argv[1:2] == ["evaluate"]:
        # Scoring needs no settings or database, and starting Django would double its time.
        from evaluator import cli

        cli.main(sys.argv[2:], f"{Path(sys.argv[0]).name} evaluate")

    from django.core.management import execute_from_command_line

    exit_quickly()
    os.umask(0o077)  # labels, database and exports are their owner's alone, from the first byte
    if sys.argv[1:2] == ["demo"] and not os.environ.get("SIS_DATA_DIR"):
        os.environ["SIS_DATA_DIR"] = "sis-demo"
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "sischallenge.settings")
    execute_from_command_line()
