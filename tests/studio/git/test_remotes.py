"""Over HTTP with the real git program, and the addresses that are refused."""

import base64
from dataclasses import replace
from datetime import timedelta
from threading import Event

import pytest

from factories.git import snapshots
from factories.git.models import Repository
from runner.outbound import guard
from studio.git.transports import wire
from tests.support.documents import pipeline
from tests.support.git import GitHost, Origin
from tests.support.web import reply


def test_work_goes_both_ways_over_https_with_a_token(one, origin, web, settings):
    host = GitHost(web, origin, "the-token", tls=True)
    assert "is not trusted" in one.connect(host.url, 422, credential=host.token)
    settings.HEADRACE_PERMISSIONS = replace(settings.HEADRACE_PERMISSIONS, ca_file=web.ca_file)
    assert "Check the token" in one.connect(host.url, 422, credential="a-wrong-one")
    one.connect(host.url, credential=host.token)
    one.commit(pipeline("Ours"))
    one.git("push")
    for number in range(3):
        origin.commit(pipeline("Theirs", description="long " * 200, concurrency=number + 1))
    origin("gc")
    one.git("create", name="work")
    one.git("push")
    one.commit(pipeline("More"))
    one.git("deliver")
    assert origin.files() == [f"pipeline/{name}.json" for name in ("More", "Ours", "Theirs")]
    origin.everything()


def test_the_token_is_sealed_never_shown_and_not_sent_to_another_url(one, host, web):
    pages = [one.connect(host.url, 422, credential=host.token, branch="a b")]
    with_token = host.url.replace("://", f"://me:{host.token}@")
    pages += [one.connect(with_token, 422), one.connect(host.url, credential=host.token)]
    other = web.serve()
    pages += [one.connect(f"{other.url}/origin.git", 422)]
    assert "is not sent" in pages[-1]
    pages += [one.connect(host.url), one.get("manage/audit")]
    host.server.otherwise = reply(302, Location=f"{other.url}/origin.git/info/refs")
    pages += [one.git("pull", 422)]
    assert other.received == []
    said = f"ERR {host.token} {base64.b64encode(f'git:{host.token}'.encode()).decode()}"
    kind = "application/x-git-upload-pack-advertisement"
    host.server.otherwise = reply(200, f"{len(said) + 4:04x}{said}0000", Content_Type=kind)
    pages += [one.git("pull", 422), str(list(Repository.objects.values_list()))]
    assert [word for word in said.split()[1:] if word in "".join(pages)] == []
    one.post("manage/git/disconnect")
    assert Repository.objects.get().sealed_credential == ""


@pytest.fixture
def published(one, host):
    host.origin.commit(pipeline("Load"))
    one.connect(host.url, credential=host.token)
    one.publish()
    return one.published


def test_a_protected_branch_stays_as_it_was_and_the_work_can_move(one, host, published):
    hook = host.origin.path / "hooks/update"
    hook.write_text('#!/bin/sh\n[ "$1" != refs/heads/main ] || { echo Use a review; exit 1; }\n')
    hook.chmod(0o755)
    one.commit(pipeline("Committed"))
    one.save(pipeline("Saved"))
    assert "Use a review" in one.git("push", 422)
    one.git("create", name="work", moves_work="on")
    one.commit()
    assert "Use a review" in one.git("deliver", 422)
    one.git("push")
    assert len(host.origin.files("work")) == 3
    one.git("switch", name="main")
    one.publish()
    assert one.published == published


@pytest.mark.parametrize("fault", ["down", "silent", "cut pack", "lost answer"])
def test_a_failure_midway_loses_nothing(one, host, published, monkeypatch, fault):
    one.git("create", name="work")
    one.commit(pipeline("Mine"))
    host.origin.commit(pipeline("Theirs"))
    over = Event()

    def answer(handler):
        target, write = handler.received.target, handler.wfile.write
        if fault == "silent":
            over.wait(60)
        elif fault == "cut pack" and target.endswith("/git-upload-pack"):
            handler.wfile.write = lambda data: write(
                data[:-30] + bytes(30) if b"PACK" in data else data
            )
        elif fault == "lost answer" and target.endswith("/git-receive-pack"):
            handler.wfile.write = len
        (reply(503) if fault == "down" else host.answer)(handler)

    host.server.otherwise = answer
    with monkeypatch.context() as patch:
        if fault == "silent":
            patch.setattr(wire, "PATIENCE", timedelta(milliseconds=200))
        one.git("deliver", 422)
    host.server.otherwise = host.answer
    over.set()
    assert one.published == published
    # As in another process, which has only the database.
    snapshots._SNAPSHOTS.clear()
    snapshots._FILES.clear()
    one.git("deliver")
    one.git("switch", name="main")
    one.publish()
    assert len(one.published) == len(host.origin.files()) == 3


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("ext::true", "The URL must be like"),
        ("--upload-pack=true", "The URL must be like"),
        ("relative/path.git", "The URL must be like"),
        ("git://localhost/x", "The URL must be like"),
        ("ssh://-oOption=x/path", "An SSH URL is like"),
        ("git@localhost:a';true'", "An SSH URL is like"),
        ("git@localhost:--help", "An SSH URL is like"),
        ("http://git.example.test/x", "Use https://"),
        ("https://git.example.test/x", "Local mode lets nothing leave"),
    ],
)
def test_an_address_is_refused_before_anything_is_called(one, url, words):
    assert words in one.connect(url, 422)


def test_the_address_guard_decides_for_git_too(one, host, monkeypatch):
    # Our own server stands for a refused address, so a broken guard would reach only that.
    monkeypatch.setattr(guard, "is_refused", lambda address: True)
    assert "link-local" in one.connect(host.url, 422, credential=host.token)
    assert host.server.received == []


def test_a_folder_must_be_a_bare_repository_that_stays_within_the_roots(one, origin, tmp_path):
    outside = Origin(tmp_path / "outside")
    outside.commit(pipeline("Private"))
    assert "HEADRACE_FILE_ROOTS" in one.connect(outside.path, 422)
    assert "not a bare" in one.connect(origin.clone / ".git", 422)
    (origin.path / "objects/info/alternates").write_text(str(outside.path / "objects"))
    assert "alternates" in one.connect(origin.path, 422)
    (origin.path / "objects/info/alternates").unlink()
    (origin.path / "objects/pack").rmdir()
    (origin.path / "objects/pack").symlink_to(outside.path / "objects/pack")
    assert "leads outside" in one.connect(origin.path, 422)


def test_a_folders_hooks_are_not_run(one, origin):
    hook = origin.path / "hooks/pre-receive"
    hook.write_text("#!/bin/sh\ntouch ran\n")
    hook.chmod(0o755)
    one.connect(origin.path)
    one.commit(pipeline("Load"))
    one.git("push")
    assert (origin.files(), (origin.path / "ran").exists()) == (["pipeline/Load.json"], False)
