"""Rotating the key that encrypts stored secrets."""

import re
import sqlite3
from contextlib import closing

import pytest
from cryptography.fernet import Fernet
from django.db import connection

from factories.keys import check_key, reseal_all
from factories.models import Revision
from factories.sealing import WrongKey
from studio.home_files import new_key
from tests.support.control import set_to, variables
from tests.support.documents import pipeline, service, wait
from tests.support.environments import give_environment
from tests.support.visitor import Visitor

DATABASE = service("Db", "PostgreSqlV2", server="a.test", database="d", password="planted-password")
SECURE = {"word": {"type": "SecureString", "defaultValue": "planted-word"}}


def test_definitions_environments_and_runs_under_way_all_move_to_the_new_key(world, settings):
    old, new = settings.HEADRACE_SECRETS_KEY, new_key()
    give_environment(world, "[global_parameters]\nword = '${WORD}'", WORD="planted-global")
    both = "@{length(concat(pipeline().parameters.word, pipeline().globalParameters.word))}"
    later = set_to(
        "S", "text", both, dependsOn=[{"activity": "W", "dependencyConditions": ["Succeeded"]}]
    )
    run = world.start(
        DATABASE, pipeline("P", wait("W", 60), later, parameters=SECURE, **variables())
    )
    settings.HEADRACE_SECRETS_KEY = f"{new},{old}"
    assert reseal_all().moved >= 4
    assert vars(reseal_all()) == {"moved": 0, "unreadable": 0}
    settings.HEADRACE_SECRETS_KEY = new
    world.settle(minutes=2)
    assert run.attempts.get(name="S").output["value"] == "26"
    assert Revision.objects.get(name="Db").reveal() == DATABASE


def test_the_key_file_is_replaced_only_while_nothing_uses_it(headrace):
    server, link = headrace.serve()
    visitor = Visitor(link)
    visitor.finished(visitor.debug(DATABASE, pipeline("P", wait("W"))))
    home = headrace.folder / "home"
    old = (home / "secrets.key").read_text()
    assert "Stop them" in headrace("key", "rotate", status=1).stderr
    assert (home / "secrets.key").read_text() == old
    server.stop()

    headrace("key", "rotate")
    assert [each.read_text() for each in home.glob("secrets-until-*.key")] == [old]
    with closing(sqlite3.connect(home / "headrace.sqlite3")) as database:
        tokens = re.findall(r"gAAAAA[\w=-]+", "\n".join(database.iterdump()))
    cipher = Fernet((home / "secrets.key").read_text())
    assert b"planted-password" in b"".join(map(cipher.decrypt, tokens))
    headrace.variables["HEADRACE_SECRETS_KEY"] = old
    assert "another key" in headrace("serve", "--port", 0, status=1).stderr


@pytest.mark.parametrize("on_postgres", [False, True])
def test_a_key_in_a_variable_is_rotated_with_both_given(headrace, postgres, on_postgres):
    old, new = new_key(), new_key()
    headrace.variables["HEADRACE_DATABASE_URL"] = postgres.new_database().url if on_postgres else ""
    headrace.variables["HEADRACE_SECRETS_KEY"] = old
    assert "as NEW,OLD" in headrace("key", "rotate", status=2).stderr
    headrace.variables["HEADRACE_SECRETS_KEY"] = f"{new}, {old}"
    assert "Encrypted 0 values" in headrace("key", "rotate").stdout
    headrace.variables["HEADRACE_SECRETS_KEY"] = new
    headrace("user", "list")


def on_updating_a_run(action):
    def wrapper(execute, sql, *rest):
        if sql.startswith('UPDATE "runner_pipelinerun"'):
            action()
        return execute(sql, *rest)

    return connection.execute_wrapper(wrapper)


def test_after_a_rotation_that_was_cut_short_neither_key_is_enough(world, settings):
    def interrupt():
        raise KeyboardInterrupt

    old, new = settings.HEADRACE_SECRETS_KEY, new_key()
    world.run(DATABASE, pipeline("P", wait("W"), parameters=SECURE))
    check_key()
    settings.HEADRACE_SECRETS_KEY = f"{new},{old}"
    with on_updating_a_run(interrupt), pytest.raises(KeyboardInterrupt):
        reseal_all()
    for alone in (old, new):
        settings.HEADRACE_SECRETS_KEY = alone
        with pytest.raises(WrongKey):
            check_key()
    settings.HEADRACE_SECRETS_KEY = f"{new},{old}"
    check_key()
    reseal_all()
    settings.HEADRACE_SECRETS_KEY = new
    check_key()


def test_a_value_that_is_copied_behind_the_rotation_is_moved_too(world, settings):
    old, new = settings.HEADRACE_SECRETS_KEY, new_key()
    world.run(DATABASE, pipeline("P", wait("W"), parameters=SECURE))
    revision = Revision.objects.filter(name="Db")
    with_the_old_key = [revision.get().sealed_document]

    def copy_once():
        if with_the_old_key:
            revision.update(sealed_document=with_the_old_key.pop())

    settings.HEADRACE_SECRETS_KEY = f"{new},{old}"
    with on_updating_a_run(copy_once):
        reseal_all()
    settings.HEADRACE_SECRETS_KEY = new
    assert (with_the_old_key, revision.get().reveal()) == ([], DATABASE)


@pytest.mark.parametrize("on_postgres", [False, True])
def test_a_key_file_that_is_missing_is_named_and_no_other_is_made(headrace, postgres, on_postgres):
    headrace.variables["HEADRACE_DATABASE_URL"] = postgres.new_database().url if on_postgres else ""
    headrace("user", "list")
    file = headrace.folder / "home/secrets.key"
    moved = file.rename(headrace.folder / "moved.key")
    for command in ("serve --port 0", "restore --only-stop-work"):
        assert f"The key file {file} is missing" in headrace(*command.split(), status=1).stderr
    assert not file.exists()
    moved.rename(file)
    headrace("user", "list")
