import pytest

from evaluator import cli


@pytest.fixture
def run(capsys):
    """The command's exit status, stdout and stderr."""

    def run(*arguments):
        status = cli.run(cli.build_parser("evaluate").parse_args(map(str, arguments)))
        return status, *capsys.readouterr()

    return run
