from django.urls import reverse

from factories.definitions.folder import read_folder
from factories.definitions.resources import Kind
from factories.drafts.folder import open_folder
from studio.access.links import owner_sign_in_path
from tests.support.corpus import contents, copy_corpus


def test_every_real_pipeline_draws_and_saving_it_changes_no_byte(client, world, settings, tmp_path):
    client.get(owner_sign_in_path())
    opened = 0
    for path in copy_corpus(tmp_path / "corpus"):
        folder, before = read_folder(path), contents(path)
        settings.HEADRACE_SERVED_FOLDER = str(folder.path)
        factory = open_folder(folder)
        for pipeline in folder.definitions.of_kind(Kind.PIPELINE):
            page = client.get(reverse("edit", args=[factory.name, "pipeline", pipeline.name]))
            board, editor = page.context["board"], page.context["editor"]
            assert board.fault == ""
            drawn = [box.name for box in board.boxes.values() if box.role == "activity"]
            assert drawn == [each["name"] for each in pipeline.properties.get("activities").value]
            form = {name: getattr(editor, name) for name in ("kind", "text", "opened_as", "tag")}
            assert client.post(reverse("save", args=[factory.name]), form).status_code == 200
            opened += 1
        assert contents(path) == before
    assert opened == len(list(tmp_path.glob("corpus/*/pipeline/*.json"))) > 100
