"""A cluster keeps its state in PostgreSQL, whose locks and types are not SQLite's."""

import os
import subprocess
import sys

from tests.support.needs import PROJECT


def test_the_engines_tests_pass_with_postgresql_as_the_state(postgres, tmp_path):
    options = ["-q", "-p", "no:cacheprovider", f"--basetemp={tmp_path / 'inner'}"]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", *options, "tests/runner/engine"],
        cwd=PROJECT,
        env={**os.environ, "HEADRACE_TEST_DATABASE_URL": postgres.new_database().url},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-2000:]
