import html
import re

import pytest
from django.test import Client

from factories.git.branches import branch_of, repository_of
from factories.git.drafts import BranchDraft
from factories.versions import published_definitions
from runner.catalog import CATALOG
from studio.access import grants
from studio.access.roles import Role
from tests.support.documents import text_of
from tests.support.git import GitHost, Origin, hidden


class Member:
    """Someone who uses the studio's pages."""

    def __init__(self, world, name):
        self.world, self.client = world, Client()
        self.user = grants.create_user(name, "test")
        grants.set_role(self.user, None, Role.OWNER, "test")
        self.client.force_login(self.user, "django.contrib.auth.backends.ModelBackend")

    def get(self, path):
        reply = self.client.get(f"/factories/test-factory/{path}/")
        assert reply.status_code == 200
        return html.unescape(reply.text)

    def post(self, path, status=200, **form):
        reply = self.client.post(f"/factories/test-factory/{path}/", form, follow=True)
        alerts = re.findall(r'role="alert">(.*?)</(?:p|div)>', reply.text, re.DOTALL)
        assert reply.status_code == status, alerts
        return html.unescape(reply.text)

    def git(self, action, status=200, **form):
        return self.post(f"git/{action}", status, **form)

    def connect(self, url, status=200, **form):
        return self.post("manage/git", status, url=str(url), **{"branch": "main", **form})

    @property
    def draft(self):
        self.world.factory.refresh_from_db()
        return BranchDraft(branch_of(repository_of(self.world.factory), self.user.pk), CATALOG)

    def has(self, key):
        resource = self.draft.definitions().get(key)
        return resource and resource.document["properties"]

    def save(self, *resources, status=200, **form):
        for each in resources:
            stored = self.draft.definitions().get(each.key)
            opened = {"opened_as": stored.name, "tag": self.draft.tag(stored)} if stored else {}
            page = self.post(
                "author/save", status, kind=each.kind, text=text_of(each), **opened | form
            )
        return page

    def commit(self, *resources, message="A change"):
        if resources:
            self.save(*resources)
        return self.git("commit", message=message, mark=hidden(self.get("git"), "mark"))

    def settle(self, action, sides):
        page = self.git(action, 409)
        chosen = {f"side:{key}": side for key, side in sides.items()}
        assert set(re.findall(r'name="(side:[^"]+)"', page)) == set(chosen)
        return self.git(action, conflicts=hidden(page, "conflicts"), **chosen)

    def publish(self, status=200):
        return self.post("author/publish", status)

    @property
    def published(self):
        self.world.factory.refresh_from_db()
        return {r.key: r.document["properties"] for r in published_definitions(self.world.factory)}


@pytest.fixture
def origin(tmp_path, settings):
    settings.HEADRACE_FILE_ROOTS = (tmp_path / "git",)
    return Origin(tmp_path / "git")


@pytest.fixture
def host(web, origin):
    return GitHost(web, origin, "the-token-of-the-remote")


@pytest.fixture
def one(world):
    world.save()
    return Member(world, "one")


@pytest.fixture
def two(world, one):
    return Member(world, "two")
