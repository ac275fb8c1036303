"""The harness as `make chaos` runs it, with few faults."""

import re
import subprocess
import sys

import pytest

from chaos.plan import Kind, plan
from chaos.points import SITES
from tests.support.needs import PROJECT


def test_a_seed_fixes_a_plan_that_kills_at_every_point():
    assert plan(7, "cluster", 170) == plan(7, "cluster", 170) != plan(8, "cluster", 170)
    killed_at = {each.point for each in plan(7, "embedded", 170) if each.kind is Kind.KILL_AT_POINT}
    assert killed_at == {site.point(moment) for site in SITES for moment in site.moments}


@pytest.mark.skipif(sys.platform != "linux", reason="It uses Linux's prlimit.")
@pytest.mark.usefixtures("postgres", "redis", "azurite")
def test_every_kind_of_fault_leaves_the_promises_kept(tmp_path):
    command = [sys.executable, "-m", "chaos", "--faults=24", "--no-mount", f"--logs={tmp_path}"]
    done = subprocess.run(command, cwd=PROJECT, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    for label in (*Kind, "succeeded"):
        assert re.search(rf"{label} [ \d]+ [1-9]\d*\n", done.stdout), done.stdout
