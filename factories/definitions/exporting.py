"""A factory as files to hand on, in ADF's git layout or as an ARM template. They hold no secret."""

import copy
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from factories.catalog import Catalog
from factories.definitions.arm.writing import TEMPLATE, beyond_azures_limits, template_files
from factories.definitions.connection_strings import MASK
from factories.definitions.editing import put
from factories.definitions.errors import DefinitionError, Place
from factories.definitions.json_text import dump_document
from factories.definitions.masking import mask
from factories.definitions.names import as_factory_name, first_free
from factories.definitions.node import JsonObject, Node
from factories.definitions.resources import Definitions, Kind, Resource
from factories.definitions.secret_places import secrets_in
from factories.definitions.source import NETWORKS, Source

Layout = Literal["git", "arm"]

_NOT_IN_A_FILE_NAME = re.compile(r'["|]|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))', re.IGNORECASE)
_LONGEST_STEM = 200


@dataclass(frozen=True)
class Export:
    documents: dict[str, JsonObject]
    """By path, with `/`."""
    resources: dict[str, Resource]
    """Those that have a file to themselves, by its path."""
    withheld: list[Place]
    """Where the secrets were."""
    notes: list[str]

    def files(self) -> dict[str, bytes]:
        return {path: as_adf_writes(document) for path, document in self.documents.items()}


def as_adf_writes(document: JsonObject) -> bytes:
    return dump_document(document, "\t").removesuffix("\n").encode()


def export(source: Source, layout: Layout, catalog: Catalog) -> Export:
    """Files are written anew from their documents, as a comment could hold a secret."""
    resources = source.resources(catalog)
    withheld = source.stray_secrets(catalog) + [
        secret.node.place
        for each in resources
        for secret in secrets_in(each, catalog)
        if secret.value != MASK
    ]
    version = source.folder.definitions.adf_version
    definitions = Definitions(version, (mask(each, catalog) for each in resources))
    side_files = {
        path: masked_side_file(path, each, catalog) for path, each in source.side_files.items()
    }
    name = _factory_name(source)
    if layout == "arm":
        documents = template_files(definitions, side_files, name, catalog)
        template = documents[TEMPLATE]
        notes = list(beyond_azures_limits(template, len(as_adf_writes(template))))
        result = Export(documents, {}, [], notes)
    else:
        filed = dict(_filed(definitions, source))
        documents = {path: each.document for path, each in filed.items()} | side_files
        shared = definitions.find(Kind.GLOBAL_PARAMETERS, "default")
        file = source.folder.files.get(shared.key) if shared else None
        if shared:
            path = f"factory/{file.name if file else ''}"
            path = path if path in side_files else f"factory/{name}.json"
            document = documents[path] = copy.deepcopy(documents.get(path, {"name": name}))
            put(document, _global_parameters(document), shared.properties.value)
        result = Export(documents, filed, [], [])
    return replace(result, withheld=list(dict.fromkeys(withheld)))


def _factory_name(source: Source) -> str:
    named = [path for path in source.side_files if path.startswith("factory/")]
    name = named[0].removeprefix("factory/")[:-5] if len(named) == 1 else source.folder.source.stem
    name = as_factory_name(source.name or name)
    return name if len(name) >= 3 else "factory"


def _filed(definitions: Definitions, source: Source) -> Iterator[tuple[str, Resource]]:
    """A resource that came from a file of its own keeps that file's name."""
    files, taken = source.folder.files, set[str]()
    for resource in sorted(definitions, key=lambda each: each.key):
        if resource.kind is Kind.GLOBAL_PARAMETERS:
            continue
        file = None if source.is_template else files.get(resource.key)
        stem = portable_stem(file.stem if file else resource.name)
        path = first_free(f"{resource.kind}/{stem}", "_", taken)
        taken.add(path.casefold())
        yield f"{path}.json", resource


def portable_stem(name: str) -> str:
    """A file's name that Windows takes too."""
    stem = re.sub(r"[<>:*?\\\x00-\x1f]", "_", _NOT_IN_A_FILE_NAME.sub("_", name))
    return stem.encode()[:_LONGEST_STEM].decode(errors="ignore")


def masked_side_file(path: str, document: JsonObject, catalog: Catalog) -> JsonObject:
    if path.startswith(f"{NETWORKS}/"):
        return mask(Resource(Kind.INTEGRATION_RUNTIME, path, document), catalog).document
    if not path.startswith("factory/"):
        # The rules for ADF's own export name secrets' keys, and hold no values.
        return document
    document = copy.deepcopy(document)
    with suppress(DefinitionError):
        if (values := _global_parameters(document)).present:
            shared = Resource(Kind.GLOBAL_PARAMETERS, "default", {"properties": values.value})
            put(document, values, mask(shared, catalog).properties.value)
    return mask(Resource(Kind.PIPELINE, path, document), catalog).document


def _global_parameters(factory_file: JsonObject) -> Node:
    return Node(factory_file, Place("factory")).get("properties").get("globalParameters")
