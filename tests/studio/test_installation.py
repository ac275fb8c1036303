"""Headrace as it is installed, and as Django's own commands run it."""

import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
import requests

from tests.support.documents import pipeline, wait
from tests.support.needs import PROJECT
from tests.support.servers.launch import free_port
from tests.support.visitor import Visitor
from tests.support.world import eventually

SOURCES = ["factories", "runner", "studio", "static", "templates"]


def call(*command, **options):
    subprocess.run(list(map(str, command)), check=True, capture_output=True, **options)


def committed_copy(folder):
    for name in SOURCES:
        shutil.copytree(PROJECT / name, folder / name)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(PROJECT / name, folder)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Copy"]):
        call(*git, *step)
    return folder


def from_wheel(source):
    call(sys.executable, "-m", "build", "--no-isolation", source)
    return next((source / "dist").glob("*.whl"))


def from_git(source):
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("origin", [from_wheel, from_git])
def test_an_installed_copy_serves_the_studio_and_runs_a_tutorial(headrace, tmp_path, origin):
    home = tmp_path / "environment"
    venv.create(home)
    paths = sysconfig.get_paths("venv", vars={"base": home, "platbase": home})
    # The dependencies are borrowed. A path in a .pth file does not bring its own .pth files along,
    # so the checkout stays out of sight.
    Path(paths["purelib"], "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    python = shutil.which("python", path=paths["scripts"])
    source = committed_copy(tmp_path / "source")
    options = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed"]
    call(python, "-m", "pip", "install", *options, origin(source), cwd=tmp_path)
    shutil.rmtree(source, ignore_errors=True)

    del headrace.variables["PYTHONPATH"]
    headrace.program = [python, "-c", "import studio; print(studio.__file__)"]
    assert headrace().stdout.startswith(str(home))
    headrace.program = [shutil.which("headrace", path=paths["scripts"])]
    factory = headrace.tutorial("movies-v2")
    assert "250 rows" in headrace("run", factory, "LoadMovies", "--local").stderr
    visitor = Visitor(headrace.serve(factory, "--local")[1])
    assert "json-editor" in visitor.get("/factories/movies-v2/author/pipeline/LoadMovies/")
    for file in (PROJECT / "static").rglob("*.*"):
        assert visitor.download(f"/static/{file.relative_to(PROJECT / 'static').as_posix()}")


def test_migrate_createsuperuser_and_runserver_give_a_studio_that_debugs(headrace):
    headrace.program = [sys.executable, str(PROJECT / "manage.py")]
    headrace.variables["DJANGO_SUPERUSER_PASSWORD"] = "a long password"
    headrace("migrate")
    headrace("createsuperuser", "--noinput", "--username", "admin", "--email", "a@example.com")
    address = f"127.0.0.1:{free_port()}"
    headrace.start("runserver", address, "--noreload")

    def arrive():
        try:
            return Visitor(f"http://{address}/")
        except requests.ConnectionError:
            return None

    visitor = eventually(arrive)
    visitor.post("/sign-in/", username="admin", password="a long password")
    assert visitor.get("/static/frame/frame.css")
    assert "Succeeded" in visitor.finished(visitor.debug(pipeline("P", wait("W"))))
