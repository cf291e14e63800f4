import json

import pytest

from recordings.cli import main


@pytest.fixture
def run(capsys):
    def command(*words, status=0):
        assert main(list(map(str, words))) == status, capsys.readouterr().err
        output = capsys.readouterr()
        return output.err if status else output.out

    return command


@pytest.fixture
def shape(run):
    def of(path):
        facts = json.loads(run("info", path, "--json"))
        return [facts[name] for name in ("frames", "events", "width", "height")]

    return of
