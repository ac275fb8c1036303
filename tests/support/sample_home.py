"""Makes a small home with some of everything, as a backup that holds its throw-away key.

python -m tests.support.sample_home tests/homes/VERSION.zip
"""

import os
import socket
import sys
import tempfile
from pathlib import Path

from studio.cli.home import migrate, opening_home

PASSWORD = "sample-password"
CLIENT = {"clientId": "00000000-0000-4000-8000-000000000001", "clientSecret": "hr_sample"}
DAY = "2024-01-01T"


def _sales(world, ops):
    from factories.git.personal import personal_draft
    from runner.catalog import CATALOG
    from studio.access import grants
    from tests.support import documents as d
    from tests.support.control import set_to, variables
    from tests.support.environments import give_environment
    from tests.support.triggers import blob_trigger, taking_a_value, tumbling_trigger

    give_environment(world, "[global_parameters]\nword = '${WORD}'", "test", WORD="sample-variable")
    world.environment = "local"
    secure = {"word": {"type": "SecureString", "defaultValue": "sample-parameter"}}
    measure = set_to("Measure", "text", "@{length(pipeline().parameters.word)}", **d.after("Hold"))
    world.save(d.lake())
    world.put("in/a.csv", "id,town\n1,Ely\n2,York\n")
    ops.publish(d.csv("In", "in/a.csv"), d.csv("Out", "out/a.csv"), d.pipeline("Load", d.copy("C")))
    ops.publish(
        d.service("Db", "PostgreSqlV2", server="db.test", database="d", password="sample-secret"),
        d.pipeline("Broken", d.fail("Stop")),
        d.pipeline("Slow", d.wait("Hold", 3600), measure, parameters=secure, **variables()),
        taking_a_value(),
        tumbling_trigger("Hourly", endTime=f"{DAY}03:00:00Z"),
        blob_trigger("Arrivals", "/in/blobs/"),
    )
    ops.rule("https://hooks.test/sample-webhook", on_failure=True, pipelines=["Broken"])
    ops.start_trigger("Hourly")
    ops.start_trigger("Arrivals")
    ops.run("Load")
    ops.run("Broken")
    ops.start("Slow")
    ops.keep(minutes=1)
    draft = personal_draft(world.factory, grants.require_user("author").pk, CATALOG)
    draft.save("pipeline", d.text_of(d.pipeline("Unpublished", d.wait("W"))))


def _with_git(world, folder):
    from factories.git.branches import check_out, collaboration_branch, create_branch
    from factories.git.connecting import Address, connect
    from factories.git.drafts import BranchDraft
    from factories.git.objects import Person
    from runner.catalog import CATALOG
    from studio.access import grants
    from studio.git.transports.folder import FolderRemote
    from tests.support import documents as d
    from tests.support.git import Origin

    world.publish(d.pipeline("Committed", d.wait("W")), adf_version=2)
    world.factory.refresh_from_db()
    repository = connect(
        world.factory,
        Address("https://git.test/sample.git", "author", "sample-token"),
        FolderRemote(Origin(folder).path),
        branch="main",
        root="",
        author=Person("author", "author@example.test"),
        catalog=CATALOG,
    )
    branch = create_branch(BranchDraft(collaboration_branch(repository), CATALOG), "feature")
    check_out(branch, grants.require_user("author").pk)
    BranchDraft(branch, CATALOG).save("pipeline", d.text_of(d.pipeline("Edited", d.wait("W"))))


def _accounts():
    from studio.access import grants, principals
    from studio.access.models import ClientSecret, Principal
    from studio.access.roles import Role

    for name, role in (("author", Role.OWNER), ("reader", Role.READER)):
        user = grants.create_user(name, "sample")
        grants.set_role(user, None, role, "sample")
        grants.set_password(user, PASSWORD)
    principals.create_principal("robot", None, Role.CONTRIBUTOR, "sample")
    # The tests must know what it signs in with.
    Principal.objects.update(client_id=CLIENT["clientId"])
    ClientSecret.objects.update(digest=principals._digest(CLIENT["clientSecret"]))


def _fill(scratch):
    from factories import clock
    from factories.lifecycle import create_factory
    from runner.engine.nudges import sent_through
    from runner.monitoring.models import Delivery, Fate
    from tests.support.monitoring import Operations
    from tests.support.world import World

    world = World()
    ops = Operations(world)
    with clock.using(lambda: world.now), sent_through(lambda *job: world.nudges.append(job)):
        _accounts()
        world.factory = create_factory("gauges", 1)
        ops.publish_slices(f"{DAY}00:00:00Z", f"{DAY}03:00:00Z")
        world.settle()
        world.factory = create_factory("in-git", 2)
        _with_git(world, scratch / "git")
        world.factory = create_factory("sales", 2)
        _sales(world, ops)
        # So that a server on this home calls nobody.
        Delivery.objects.update(fate=Fate.SENT, due_at=None, tries=1, ended_at=world.now)


def main(target):
    socket.gethostname = lambda: "sample"
    with tempfile.TemporaryDirectory() as scratch:
        for name in [name for name in os.environ if name.startswith("HEADRACE_")]:
            del os.environ[name]
        os.environ.update(
            HEADRACE_HOME=f"{scratch}/home", HEADRACE_LOCAL="true", HEADRACE_FILE_ROOTS=scratch
        )
        with opening_home():
            from studio.backups.taking import back_up

            migrate()
            _fill(Path(scratch))
            back_up(target, with_key=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
