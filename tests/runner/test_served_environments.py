"""Editing `headrace.toml` while its folder is served."""

import pytest

from factories.definitions.errors import DefinitionError
from factories.definitions.folder import read_folder
from factories.definitions.resources import Definitions
from factories.drafts.folder import open_folder
from runner.environments import connector_for
from tests.support.documents import service, write_factory

WRITTEN, INSTEAD = "https://written.test", "https://instead.test"
SITE = service("Site", "HttpServer", url=WRITTEN, authenticationType="Anonymous")


@pytest.fixture
def edit(world, tmp_path):
    """Gives the connector of a run in `prod`, once a local server has read the new text."""
    folder = write_factory(tmp_path / "repo", SITE)

    def edit(text):
        (folder / "headrace.toml").write_text(text)
        return connector_for(open_folder(read_folder(folder)), "prod", Definitions(2, [SITE]))

    return edit


def overriding(name, url=INSTEAD):
    return f"[environments.prod.linked_services]\n{name}.url = '{url}'"


def address(connector):
    return connector.service(SITE).type_properties.get("url").value


def test_a_misspelt_override_does_not_bring_the_written_store_back(edit):
    assert address(edit(overriding("Site"))) == INSTEAD
    with pytest.raises(DefinitionError, match="'Site' was renamed, deleted or misspelt"):
        address(edit(overriding("Sight")))
    assert address(edit(overriding("site"))) == INSTEAD
    assert address(edit("[environments.prod]")) == WRITTEN


def test_an_environment_that_leaves_the_file_stays_for_the_server_that_runs_in_it(edit):
    edit(overriding("Site"))
    assert address(edit("")) == INSTEAD


def test_a_variable_is_a_secret_wherever_the_override_puts_it(edit, monkeypatch):
    monkeypatch.setenv("HOOK", "planted-path")
    connector = edit(overriding("Site", INSTEAD + "/${HOOK}/"))
    assert connector.without_secrets(address(connector)) == f"{INSTEAD}/**********/"
