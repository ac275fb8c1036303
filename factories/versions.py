"""Storing resources as revisions and versions, and reading them back."""

import hashlib
import json
from collections.abc import Mapping
from functools import lru_cache
from typing import cast
from uuid import UUID

from factories.catalog import Catalog
from factories.database import writing
from factories.definitions.masking import mask
from factories.definitions.resources import AdfVersion, Definitions, Resource
from factories.models import Factory, Revision, Version
from factories.sealing import seal


def same_document(first: Resource | None, second: Resource | None) -> bool:
    """Stricter than ==, for which true is 1 and key order is nothing."""
    return json.dumps(first and first.document) == json.dumps(second and second.document)


def store_revision(factory: Factory, resource: Resource, catalog: Catalog) -> Revision:
    """The revision that holds exactly this resource, made if there is none."""
    masked = mask(resource, catalog).document
    digest = hashlib.sha256(json.dumps([resource.kind, resource.name, masked]).encode()).hexdigest()
    for revision in Revision.objects.filter(factory=factory, digest=digest):
        if same_document(revision.reveal(), resource):
            return revision
    return Revision.objects.create(
        factory=factory,
        kind=resource.kind,
        name=resource.name,
        masked_document=masked,
        sealed_document="" if masked == resource.document else seal(resource.document),
        digest=digest,
    )


def store_snapshot(
    factory: Factory, definitions: Definitions, catalog: Catalog, *, author: str
) -> Version:
    with writing():
        ids = {each.key: store_revision(factory, each, catalog).pk for each in definitions}
        return factory.versions.create(
            revision_ids=ids, author=author, adf_version=definitions.adf_version
        )


@lru_cache(maxsize=32)
def definitions_of(version_id: UUID) -> Definitions:
    """With their secrets. Pass a resource through `mask` before anyone sees it."""
    version = Version.objects.get(pk=version_id)
    return Definitions(
        cast(AdfVersion, version.adf_version), revealed(version.revision_ids).values()
    )


def published_definitions(factory: Factory) -> Definitions:
    if factory.published_id is None:
        return Definitions(factory.version_of_adf, [])
    return definitions_of(factory.published_id)


def published_ids(factory: Factory) -> dict[str, int]:
    """The published revisions, by resource key."""
    return dict(factory.published.revision_ids) if factory.published else {}


def revealed(revision_ids: Mapping[str, int]) -> dict[str, Resource]:
    revisions = Revision.objects.in_bulk(revision_ids.values())
    return {key: revisions[revision_id].reveal() for key, revision_id in revision_ids.items()}
