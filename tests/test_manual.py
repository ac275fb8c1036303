"""Each page's commands, run in order as a reader would.

A file's name in backticks, just above a block, saves that block. In a `console` block, the lines
after a command are what it prints, with `…` for any text.
"""

import os
import re
import shlex
import shutil
import subprocess
import sysconfig
from pathlib import Path
from urllib.parse import urljoin

import pytest

from tests.support.needs import PROJECT
from tests.support.visitor import Visitor

BLOCK = re.compile(r"^(?:`([^`\n]+)`\n)?```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in (PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md")))
    if re.search(r"^(\$ )?(headrace|curl) ", page.read_text(encoding="utf-8"), re.MULTILINE)
]
NOT_RUN_HERE = {
    r"make test": "it would run these tests again",
    r"make run|pip ": "tests/studio/test_installation.py installs a copy",
    r"docker |for name in|echo .*docker|done$": "there is no Docker engine",
}
READY = {"serve": "Sign in: ", "worker": "Worker ready"}


class Reader:
    def __init__(self, headrace, request):
        self.headrace, self.fixture = headrace, request.getfixturevalue
        # Tests listen on loopback, at a free port, and open no browser.
        self.swaps = {"--host 0.0.0.0": "", "--open": "", "...": "dummy"}
        headrace.variables["PATH"] = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
        for each in (PROJECT / "examples").iterdir():
            ignore = shutil.ignore_patterns(".headrace")
            shutil.copytree(each, headrace.folder / "examples" / each.name, ignore=ignore)

    def enter(self, example):
        self.headrace.folder /= f"examples/{example}"

    def follow(self, page):
        for name, language, text in BLOCK.findall(page.read_text(encoding="utf-8")):
            if name:
                (self.headrace.folder / name).parent.mkdir(parents=True, exist_ok=True)
                (self.headrace.folder / name).write_text(text, encoding="utf-8")
            elif language == "sh":
                for line in filter(None, re.sub(r"\\\n\s*", "", text).splitlines()):
                    self.type(line.strip())
            elif language == "console":
                for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", text, re.MULTILINE):
                    printed = self.shell(command).stdout
                    pattern = ".*".join(map(re.escape, shown.split("…")))
                    assert re.fullmatch(pattern, printed, re.DOTALL), printed

    def type(self, line):
        if any(re.match(pattern, line) for pattern in NOT_RUN_HERE):
            return
        # The longest first, so that a whole setting is swapped before its `...`.
        for written in sorted(self.swaps, key=len, reverse=True):
            line = line.replace(written, self.swaps[written])
        program, *words = shlex.split(line, comments=True)
        if program == "export":
            self.headrace.variables |= dict(word.split("=", 1) for word in words)
        elif program == "headrace" and words[0] in READY:
            port = ["--port", 0] * (words[0] == "serve")
            self.headrace.start(*words, *port).line(READY[words[0]])
        else:
            done = self.shell(line)
            assert done.returncode == 0, f"{line}\n{done.stdout}"

    def shell(self, line):
        return subprocess.run(
            ["bash", "-c", line],
            cwd=self.headrace.folder,
            env=self.headrace.variables,
            input="a password to be typed\n",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=120,
        )


def before_access(reader):
    Visitor(reader.headrace.serve()[1]).post("/factories/", name="sales", adf_version=2)


def before_backup(reader):
    home = Path(reader.headrace.variables["HEADRACE_HOME"])
    reader.headrace("user", "add", "analyst", "--role", "Reader")
    reader.headrace("backup", "earlier.zip")
    reader.swaps |= {
        "/backups/headrace-20250301T020000.zip": "earlier.zip",
        "/safe": str(home),
        "/backups": ".",
    }


def before_cluster(reader):
    reader.swaps |= {
        "postgresql://headrace:password@db.example/headrace": (
            reader.fixture("postgres").new_database().url
        ),
        "redis://redis.example:6379/0": reader.fixture("redis").removesuffix("0") + "7",
        "...": reader.headrace("key", "new").stdout.strip(),
    }


def before_deploy(reader):
    reader.enter("bike-hire")
    (reader.headrace.folder / "headrace.toml").write_text("[environments.prod]\n")
    link = reader.headrace.serve()[1]
    made = reader.headrace.json("principal", "create", "earlier", "--role", "Owner")
    reader.swaps |= {
        "https://adf.example": urljoin(link, "/"),
        "CLIENT_ID=...": f"CLIENT_ID={made['clientId']}",
        "CLIENT_SECRET=...": f"CLIENT_SECRET={made['clientSecret']}",
    }


def before_import(reader):
    reader.enter("bike-hire")
    reader.headrace("export", ".", "../arm", "--format", "arm")
    reader.headrace("export", ".", "arm_template.zip", "--format", "arm")
    reader.swaps["ARMTemplateForFactory.json"] = "../arm/ARMTemplateForFactory.json"


def before_testing(reader):
    reader.enter("bike-hire")


def before_triggers(reader):
    link = reader.headrace.serve("examples/bike-hire", "--local")[1]
    shown = Visitor(link).post("/factories/bike-hire/monitor/events/")
    reader.headrace.variables["KEY"] = re.search(r'id="new-key">(.*?)<', shown)[1]
    reader.swaps |= {"https://HOST/": urljoin(link, "/"), "FACTORY": "bike-hire"}


@pytest.mark.skipif(os.name != "posix", reason="The manual's commands are a POSIX shell's.")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_pages_commands_work(page, headrace, request):
    reader = Reader(headrace, request)
    if prepare := globals().get(f"before_{page.stem}"):
        prepare(reader)
    reader.follow(page)
