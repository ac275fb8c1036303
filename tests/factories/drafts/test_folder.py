import pytest

from factories.definitions.folder import read_folder
from factories.definitions.resources import Kind
from factories.drafts.base import DraftError
from factories.drafts.folder import FolderDraft, open_folder
from factories.publishing import publish
from runner.catalog import CATALOG
from tests.support.documents import (
    csv,
    lake,
    pipeline,
    service,
    sliced,
    text_of,
    wait,
    write_factory,
)

pytestmark = pytest.mark.django_db


def draft_on(path):
    return FolderDraft(open_folder(read_folder(path)), CATALOG)


def edit(draft, kind, name, old, new):
    resource = draft.definitions().require(kind, name)
    text = draft.text(resource)
    assert old in text
    draft.save(kind, text.replace(old, new), opened_as=name, tag=draft.tag(resource))


def database(password):
    return service("Db", "SqlServer", connectionString=f"Server=a;Database=x;Password={password}")


def test_a_save_keeps_the_files_own_layout(tmp_path):
    file = tmp_path / "Pipelines" / "other name.JSON"
    file.parent.mkdir()
    file.write_bytes(b'{\r\n\t// why\r\n\t"name": "P", "properties": {"description": "old"}\r\n}')
    before = file.read_bytes()
    edit(draft_on(tmp_path), Kind.PIPELINE, "P", "old", "new")
    assert file.read_bytes() == before.replace(b"old", b"new")
    assert list(file.parent.iterdir()) == [file]


def test_a_typed_secret_stays_out_of_the_folder(tmp_path):
    write_factory(tmp_path, database("*" * 10))
    edit(draft_on(tmp_path), Kind.LINKED_SERVICE, "Db", "*" * 10, "hunter2!")
    assert "hunter2" not in (tmp_path / "linkedService/Db.json").read_text()
    assert list(draft_on(tmp_path).definitions()) == [database("hunter2!")]


def test_a_kept_secret_does_not_follow_an_address_changed_in_the_file(tmp_path):
    draft_on(tmp_path).save(Kind.LINKED_SERVICE, text_of(database("hunter2!")))
    file = tmp_path / "linkedService/Db.json"
    file.write_text(file.read_text().replace("Server=a", "Server=b"))
    assert "hunter2" not in text_of(
        draft_on(tmp_path).definitions().require(Kind.LINKED_SERVICE, "Db")
    )


def test_a_secret_that_its_owner_put_in_the_file_is_hidden_but_left_there(tmp_path):
    draft = draft_on(write_factory(tmp_path, database("hunter2!")))
    assert "hunter2" not in draft.text(database("hunter2!"))
    edit(draft, Kind.LINKED_SERVICE, "Db", "Database=x", "Database=y")
    assert "Database=y;Password=hunter2!" in (tmp_path / "linkedService/Db.json").read_text()


def test_a_saved_file_stays_closed_to_others(tmp_path):
    file = write_factory(tmp_path, database("hunter2!")) / "linkedService/Db.json"
    file.chmod(0o600)
    edit(draft_on(tmp_path), Kind.LINKED_SERVICE, "Db", "Database=x", "Database=y")
    assert file.stat().st_mode & 0o777 == 0o600


def test_a_broken_file_is_reported_and_never_overwritten(tmp_path):
    write_factory(tmp_path, pipeline("Good", wait("A")))
    (tmp_path / "pipeline/P.json").write_text('{"name": "P"')
    draft = draft_on(tmp_path)
    assert [each.name for each in draft.definitions()] == ["Good"]
    assert "line 1, column 13" in draft.validate().errors[0].message
    with pytest.raises(DraftError, match="is there already"):
        draft.save(Kind.PIPELINE, text_of(pipeline("P")))


def test_folders_of_one_name_are_separate_factories(tmp_path):
    names = []
    for path in ("a/my factory", "b/my factory", "a/my factory"):
        (tmp_path / path).mkdir(parents=True, exist_ok=True)
        names.append(draft_on(tmp_path / path).factory.name)
    assert names == ["my-factory", "my-factory-2", "my-factory"]


def test_unpublished_files_never_change_what_is_published(tmp_path):
    write_factory(tmp_path, lake(), sliced("A", "a/a"), sliced("B", "b/b"))
    publish(draft_on(tmp_path), author="author", environment="local")
    write_factory(tmp_path, csv("Odd", "c/c"))
    assert {each.place.name for each in draft_on(tmp_path).validate().errors} == {"Odd"}
    for name in ("A", "B"):
        (tmp_path / f"dataset/{name}.json").unlink()
    draft = draft_on(tmp_path)
    assert (draft.definitions().adf_version, draft.factory.adf_version) == (2, 1)
