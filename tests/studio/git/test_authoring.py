from django.core.files.uploadedfile import SimpleUploadedFile

from factories.git.models import StoredObject
from factories.lifecycle import delete_factory
from runner.models import PipelineRun
from tests.support.documents import lake, text_of
from tests.support.git import hidden


def test_import_the_wizard_validate_and_debug_work_on_the_branch(world, one, two, origin):
    one.connect(origin.path)
    one.git("create", name="work")

    def upload(**form):
        file = SimpleUploadedFile("Lake.json", text_of(lake()).encode())
        return one.client.post(
            "/factories/test-factory/manage/transfer/import/", {"files": file, **form}
        )

    upload(mark=hidden(upload().text, "mark"))
    world.put("in/a.csv", "n\n1\n")
    form = {}
    for said in (
        {"source-service": "Lake"},
        {"source:path": "in/a.csv"},
        {"sink-service": "Lake"},
        {"sink:folder": "out"},
        {"go": 5},
    ):
        reply = one.client.post("/factories/test-factory/copy-data/", form | said)
        if reply.status_code == 200:
            form = {name: reply.context[name] for name in ("kept", "step")}
    made = one.draft.definitions().get(f"pipeline/{reply.url.split('/')[-2].lower()}")
    assert (
        one.client.post("/factories/test-factory/author/validate/").context["report"].errors == []
    )
    opened = {"opened_as": made.name, "tag": one.draft.tag(made), "text": one.draft.text(made)}
    one.post("author/debug", kind="pipeline", **opened)
    world.settle()
    assert (PipelineRun.objects.get().status, len(world.written("out"))) == ("Succeeded", 1)
    assert list(two.draft.definitions()) == []
    one.commit()
    one.git("push")
    folders = [path.partition("/")[0] for path in origin.files("work")]
    assert folders == ["dataset", "dataset", "linkedService", "pipeline"]


def test_a_deleted_factory_takes_its_copy_of_the_repository_along(world, one, origin):
    one.connect(origin.path)
    one.git("create", name="work")
    delete_factory(world.factory)
    assert not StoredObject.objects.exists()
