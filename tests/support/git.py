"""Real repositories, made, served and checked by the git program."""

import base64
import html
import json
import os
import re
import shutil
import subprocess

from tests.support.needs import unavailable
from tests.support.web import reply

ALONE = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{who}_NAME": "Outsider" for who in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{who}_EMAIL": "outsider@example.test" for who in ("AUTHOR", "COMMITTER")},
}


def git(folder, *arguments, data=None, **variables):
    if not shutil.which("git"):
        unavailable("git is not installed. Run scripts/install-test-servers.")
    command, env = ["git", *map(str, arguments)], ALONE | variables
    done = subprocess.run(command, cwd=folder, env=env, input=data, capture_output=True, timeout=60)
    assert done.returncode == 0, done.stderr
    return done.stdout


def as_adf(resource):
    return json.dumps(resource.document, indent="\t")


def hidden(page, name):
    return html.unescape(re.search(f'name="{name}" value="([^"]*)"', page)[1])


class Origin:
    """A bare repository, and the clone of someone who does not use Headrace."""

    def __init__(self, folder):
        folder.mkdir()
        self.path, self.clone = folder / "origin.git", folder / "clone"
        git(folder, "init", "--bare", "--initial-branch=main", self.path)
        git(self.path, "config", "receive.fsckObjects", "true")
        git(folder, "init", "--initial-branch=main", self.clone)
        git(self.clone, "remote", "add", "origin", self.path)

    def __call__(self, *arguments):
        return git(self.path, *arguments).decode(errors="replace").strip()

    def check_out(self, branch="main"):
        git(self.clone, "fetch", "origin")
        if self("branch", "--list", branch):
            git(self.clone, "checkout", "-B", branch, f"origin/{branch}")
        else:
            git(self.clone, "checkout", "-B", branch)

    def commit(self, *resources, files=None, branch="main", root=""):
        """In `files`, None deletes."""
        self.check_out(branch)
        filed = {f"{root}{each.kind}/{each.name}.json": as_adf(each) for each in resources}
        for path, data in (filed | (files or {})).items():
            (self.clone / path).parent.mkdir(parents=True, exist_ok=True)
            if data is None:
                (self.clone / path).unlink()
            else:
                (self.clone / path).write_bytes(data.encode() if isinstance(data, str) else data)
        git(self.clone, "add", "--all")
        self.finish(branch)

    def finish(self, branch="main"):
        git(self.clone, "commit", "--message", "From outside")
        git(self.clone, "push", "origin", branch)

    def accept(self, branch, *, squash):
        """As a pull request is."""
        self.check_out()
        git(
            self.clone,
            "merge",
            "--no-commit",
            "--squash" if squash else "--no-ff",
            f"origin/{branch}",
        )
        self.finish()

    def files(self, branch="main"):
        return self("ls-tree", "-r", "--name-only", branch).splitlines()

    def show(self, path, branch="main"):
        return git(self.path, "show", f"{branch}:{path}").decode()

    def everything(self):
        self("fsck", "--strict", "--full")
        return self("cat-file", "--batch", "--batch-all-objects")


class GitHost:
    """`git http-backend`, behind a token."""

    def __init__(self, web, origin, token, *, tls=False):
        self.origin, self.token = origin, token
        self.server = web.serve(tls=tls)
        self.server.otherwise = self.answer
        self.url = f"{self.server.url}/origin.git"

    def answer(self, handler):
        request = handler.received
        login = base64.b64decode(request.headers.get("Authorization", "").removeprefix("Basic "))
        if login.decode().partition(":")[2] != self.token:
            return reply(401)(handler)
        path, _, query = request.target.partition("?")
        output = git(
            self.origin.path,
            "http-backend",
            data=request.body,
            GIT_PROJECT_ROOT=str(self.origin.path.parent),
            GIT_HTTP_EXPORT_ALL="1",
            REMOTE_USER="someone",
            REQUEST_METHOD=request.method,
            PATH_INFO=path,
            QUERY_STRING=query,
            CONTENT_TYPE=request.headers.get("Content-Type", ""),
        )
        head, _, body = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return reply(int(headers.pop("Status", "200")[:3]), body, **headers)(handler)
