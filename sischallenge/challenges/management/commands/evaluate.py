import sys
from argparse import Namespace
from contextlib import redirect_stdout
from typing import Any

from django.core.management import BaseCommand, CommandParser

from evaluator import cli


class Command(BaseCommand):
    """For `help` and `call_command`. From a shell, `sischallenge.manage` skips Django."""

    help = cli.DESCRIPTION
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        cli.add_arguments(parser)

    def handle(self, *_: Any, **options: Any) -> None:
        with redirect_stdout(options.get("stdout") or sys.stdout):
            status = cli.run(Namespace(**options))
        if status:
            raise SystemExit(status)
