"""The older dataset of objects in a bucket."""

from collections.abc import Iterator
from dataclasses import replace

from factories.definitions.dynamic_fields import unless_blank
from factories.definitions.errors import DefinitionError
from factories.definitions.fields import refused, text
from factories.definitions.node import JsonObject
from factories.definitions.views import Dataset
from runner.copy.datasets.base import DatasetType, Files, join_path
from runner.copy.datasets.files import BUCKET, OBJECT_VERSION, LegacyFiles
from runner.stores.files import FileStore

_USE_KEY = "Name the objects with 'key' or 'prefix'."


class LegacyObjects(LegacyFiles):
    bucket = replace(BUCKET, required=True)
    key = unless_blank(text("key", "The object's name. It may hold * and ?.").default(""))
    prefix = unless_blank(text("prefix", "Or the start of the names to take.").default(""))
    version = OBJECT_VERSION
    folder = refused("folderPath", _USE_KEY)  # type: ignore[assignment]
    name = refused("fileName", _USE_KEY)  # type: ignore[assignment]
    file_filter = refused("fileFilter", _USE_KEY)  # type: ignore[assignment]

    def problems(self) -> Iterator[DefinitionError]:
        yield from super().problems()
        if self.node.get("key").value and self.node.get("prefix").value:
            yield self.node.error("'key' and 'prefix' each choose the objects. Keep one.")

    def place(self, dataset: Dataset) -> Files:
        folder, _, name = (self.key or self.prefix).rpartition("/")
        parts = map(join_path, (self.bucket, folder, name if self.key else ""))
        return Files(dataset, *parts, has_containers=True, prefix=self.prefix, version=self.version)


def object_keys(path: str, is_folder: bool) -> JsonObject:
    """The properties that name a path."""
    bucket, _, below = path.strip("/").partition("/")
    if not below:
        return {"bucketName": bucket}
    return {"bucketName": bucket, **({"prefix": f"{below}/"} if is_folder else {"key": below})}


S3_OBJECT = DatasetType(
    names=("AmazonS3Object", "AmazonS3"),
    label="S3 object",
    help="Objects in a bucket, as text or as bytes. Version 2 still takes this older type.",
    settings=LegacyObjects,
    interface=FileStore,
    templates={
        1: {
            "type": "AmazonS3",
            "typeProperties": {
                "bucketName": "input",
                "key": "data.csv",
                "format": {"type": "TextFormat", "firstRowAsHeader": True},
            },
        }
    },
)
