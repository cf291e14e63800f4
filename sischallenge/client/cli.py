"""The command line of `sis`."""

import argparse
import io
import json
import sys
from pathlib import Path
from typing import Any

import httpx

from evaluator.errors import InvalidInput
from evaluator.support.extras import advice_for
from evaluator.support.process import hurry
from sischallenge.client import commands
from sischallenge.client.site import Failure


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="sis",
        description="Take part in a challenge from a shell.",
        epilog="SIS_URL and SIS_TOKEN take the place of a login. The exit status is 1 for a "
        "refusal, and for a submission that was rejected or failed.",
    )
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(run: Any, summary: str, *, in_phase: bool = True) -> argparse.ArgumentParser:
        sub = subparsers.add_parser(run.__name__, help=summary, description=summary)
        sub.set_defaults(run=run)
        sub.add_argument("--json", action="store_true", help="print the answer as JSON")
        if in_phase:
            sub.add_argument("--challenge", metavar="SLUG", help="default: the only one")
            sub.add_argument("--phase", metavar="SLUG", help="default: the only open one")
        return sub

    login = command(commands.login, "save a site's address and your token", in_phase=False)
    login.add_argument("url", nargs="?", metavar="URL")
    login.add_argument("--token", help="default: SIS_TOKEN, or else ask")

    check = command(commands.check, "validate a file on this machine")
    submit = command(commands.submit, "validate, compress and upload a file")
    for sub in (check, submit):
        sub.add_argument("file", type=Path, metavar="FILE", help="plain, gzip, zip or a folder")
    submit.add_argument("--division", metavar="SLUG", help="default: the challenge's first")
    for name in ("--method", "--description", "--paper-url", "--code-url"):
        submit.add_argument(name)
    submit.add_argument(
        "--anonymous",
        action=argparse.BooleanOptionalAction,
        help="hide your team's name until the phase ends; default: as it is",
    )

    status = command(commands.status, "show one submission, or list your team's", in_phase=False)
    status.add_argument("id", nargs="?", type=int, metavar="ID")
    status.add_argument("--challenge", metavar="SLUG", help="list only this challenge's")
    for sub in (submit, status):
        sub.add_argument("--wait", action="store_true", help="until it is scored or rejected")

    answer = command(commands.answer, "show or answer the organizers' questions", in_phase=False)
    answer.add_argument("answers", nargs="*", metavar="SLUG=VALUE", help="for a PDF, its path")
    answer.add_argument("--submission", type=int, metavar="ID", help="default: about your team")
    answer.add_argument("--challenge", metavar="SLUG", help="default: the only one")

    leaderboard = command(commands.leaderboard, "show a leaderboard")
    leaderboard.add_argument("--division", metavar="SLUG")
    leaderboard.add_argument("--class", dest="class_name", metavar="NAME", help="default: all")
    return parser


def main(arguments: list[str] | None = None) -> int:
    if arguments is None:  # it is the whole process
        hurry()
    options = build_parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):  # redirected on Windows, it lacks most letters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        data, text = options.run(options)
    except (Failure, InvalidInput, ModuleNotFoundError, OSError, httpx.InvalidURL) as error:
        detail = (isinstance(error, ModuleNotFoundError) and advice_for(error)) or str(error)
        if options.json:
            print(json.dumps({"detail": detail}))
        print(detail, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    print(json.dumps(data, indent=2) if options.json else text)
    return int(isinstance(data, dict) and data.get("status") in ("rejected", "failed"))
