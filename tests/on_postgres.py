"""Runs pytest with the given arguments on a PostgreSQL of its own, in place of SQLite."""

import os
import subprocess
import sys

from tests.services import Postgres

with Postgres() as postgres:
    environment = os.environ | {"SIS_TEST_DATABASE_URL": postgres.new_database()}
    status = subprocess.call([sys.executable, "-m", "pytest", *sys.argv[1:]], env=environment)
sys.exit(status)
