import pytest

from factories.definitions.folder import read_folder
from factories.drafts.folder import FolderDraft, open_folder
from runner.catalog import CATALOG
from tests.support.documents import text_of


@pytest.fixture(params=["studio", "folder"])
def draft_with(request, world, tmp_path):
    """Gives a draft of either kind that holds those resources."""

    def make(*resources, adf_version=2):
        if request.param == "studio":
            return world.save(*resources, adf_version=adf_version)
        (tmp_path / "shop").mkdir()
        world.factory = open_folder(read_folder(tmp_path / "shop"))
        draft = FolderDraft(world.factory, CATALOG)
        for each in resources:
            draft.save(each.kind, text_of(each))
        return draft

    return make
