import html
import re

import pytest
from django.contrib.auth.models import User
from django.urls import reverse

from factories.definitions.resources import Kind
from factories.starters import starters
from runner.catalog import CATALOG
from studio.access.links import owner_sign_in_path
from tests.support.documents import lake, pipeline, service, slice_copy, sliced, text_of

MARKUP = "\"'><img src=x onerror=alert(1)>"


@pytest.fixture
def owner(client, world):
    client.get(owner_sign_in_path())
    return client


def crawl(client, start):
    """Every page that links lead to, by its address."""
    pages, pending = {}, [start]
    while pending:
        address = pending.pop()
        if address not in pages:
            reply = client.get(address, follow=True)
            assert reply.status_code == 200, address
            page = pages[address] = "" if reply.streaming else reply.text
            found = map(html.unescape, re.findall(r'<a [^>]*href="([^"]+)"', page))
            links = filter(None, (link.partition("#")[0] for link in found))
            pending += [
                address.partition("?")[0] + link if link[0] == "?" else link for link in links
            ]
    return pages


def test_the_owners_link_works_once_and_there_is_no_default_password(client, db):
    link = owner_sign_in_path()
    assert not User.objects.get().has_usable_password()
    assert client.get(link).url == "/"
    client.logout()
    assert "has been used" in client.get(link, follow=True).text
    assert client.get("/factories/").url.startswith("/sign-in/")


def test_the_owner_can_set_a_password_and_sign_in_with_it(owner):
    owner.post(
        "/account/", {"new_password1": "a long password", "new_password2": "a long password"}
    )
    owner.logout()
    assert owner.post("/sign-in/", {"username": "owner", "password": "a long password"}).url == "/"


@pytest.mark.parametrize(("name", "message"), [("a b", "letters and digits"), ("TAKEN", "already")])
def test_a_bad_factory_name_is_explained(owner, name, message):
    owner.post("/factories/", {"name": "taken", "adf_version": 2})
    assert message in owner.post("/factories/", {"name": name, "adf_version": 2}).text


def test_every_link_works_and_no_text_becomes_markup(owner, world):
    period = {"start": "2024-01-01T00:00:00Z", "end": "2024-01-01T03:00:00Z"}
    inputs = sliced("Dätä 'in' (1)", "in/{Hour}.csv", external=True, description=MARKUP)
    copies = pipeline('P "one"', slice_copy(MARKUP, inputs.name), **period)
    world.publish(lake(), inputs, sliced("Out", "out/{Hour}.csv"), copies)
    world.put("in/01-00.csv", f"{MARKUP}\n")
    world.put("in/01-01.csv", f"1\n{MARKUP},2\n")
    world.settle()
    assert world.states("Out") == ["Ready", "Failed", "Waiting/DatasetDependencies"]
    pages = crawl(owner, "/")
    assert sum("onerror" in page for page in pages.values()) >= 8
    assert [address for address, page in pages.items() if "<img src=x" in page] == []


@pytest.mark.parametrize("adf_version", [1, 2])
def test_every_template_can_be_saved_as_it_is(owner, world, adf_version):
    definitions = world.save(adf_version=adf_version).definitions()
    for kind in (Kind.LINKED_SERVICE, Kind.DATASET, Kind.PIPELINE):
        assert starters(kind, definitions, CATALOG)
        for starter in starters(kind, definitions, CATALOG):
            page = owner.get(reverse("new", args=["test-factory", kind, starter.type_name])).text
            text = html.unescape(re.search(r'data-starter="([^"]*)"', page)[1])
            saved = owner.post(reverse("save", args=["test-factory"]), {"kind": kind, "text": text})
            assert saved.status_code == 200


def test_text_that_was_refused_is_not_sent_back(owner, world):
    world.save()
    form = {"kind": "linkedService", "text": '{"password": "hunter2!" "x"}'}
    reply = owner.post(reverse("save", args=["test-factory"]), form)
    assert reply.status_code == 422
    assert "hunter2" not in reply.text


def test_a_file_share_is_closed_unless_the_administrator_lists_it(owner, world, settings, tmp_path):
    settings.HEADRACE_LOCAL = False
    world.save()

    def test_connection(host):
        share = text_of(service("Share", "FileServer", host=str(host)))
        form = {"kind": "linkedService", "text": share}
        return owner.post(reverse("test-connection", args=["test-factory"]), form).text

    assert "HEADRACE_FILE_ROOTS" in test_connection(tmp_path)
    settings.HEADRACE_FILE_ROOTS = (tmp_path,)
    settings.HEADRACE_HOME.mkdir(exist_ok=True)
    assert "Connected." in test_connection(tmp_path)
    assert "Connected." not in test_connection(settings.HEADRACE_HOME)
