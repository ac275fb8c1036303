"""Storing resources as revisions and versions, and reading them back."""

import json
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, cast
from uuid import UUID

from django.conf import settings
from django.db.models import QuerySet

from factories.catalog import Catalog
from factories.changes import is_same
from factories.database import writing
from factories.definitions.masking import masked
from factories.definitions.resources import AdfVersion, Definitions, Resource
from factories.models import Factory, Revision, Version
from factories.sealing import seal

_VALUES_IN_A_QUERY = 900
_MOST_KEPT = 20_000
_KEPT: dict[tuple[str, ...], Resource] = {}


def same_document(first: Resource | None, second: Resource | None) -> bool:
    """Stricter than ==, for which true is 1 and key order is nothing."""
    return json.dumps(first and first.document) == json.dumps(second and second.document)


def store_revisions(
    factory: Factory, resources: Iterable[Resource], catalog: Catalog
) -> dict[str, int]:
    """By key, the revisions that hold exactly these resources. Those that are missing are made."""
    published, ids = published_definitions(factory), published_ids(factory)
    wanted = list(resources)
    found = {r.key: ids[r.key] for r in wanted if is_same(r, published.get(r.key))}
    found |= _stored(factory, [each for each in wanted if each.key not in found], catalog)
    missing = [each for each in wanted if each.key not in found]
    Revision.objects.bulk_create(_revision(factory, each, catalog) for each in missing)
    # Not every database gives back the ids of a bulk insert.
    found |= _stored(factory, missing, catalog)
    return {each.key: found[each.key] for each in wanted}


def _revision(factory: Factory, resource: Resource, catalog: Catalog) -> Revision:
    shown = masked(resource, catalog).document
    revision = Revision(
        factory=factory,
        kind=resource.kind,
        name=resource.name,
        masked_document=shown,
        sealed_document="" if shown == resource.document else seal(resource.document),
        digest=_digest(resource, catalog),
    )
    # So that what has been worked out about it need not be again.
    _keep(revision, resource)
    return revision


def _digest(resource: Resource, catalog: Catalog) -> str:
    return masked(resource, catalog).fingerprint


def _stored(factory: Factory, resources: list[Resource], catalog: Catalog) -> dict[str, int]:
    by_digest = {_digest(each, catalog): each for each in resources}
    stored = _read(Revision.objects.filter(factory=factory), "digest", list(by_digest))
    by_print = {each.fingerprint: pk for pk, each in sorted(stored.items(), reverse=True)}
    return {r.key: by_print[r.fingerprint] for r in resources if r.fingerprint in by_print}


def _read(revisions: QuerySet[Revision], column: str, values: list[Any]) -> dict[int, Resource]:
    """By id. Documents are kept by their contents, as a rollback can give an id out again."""
    found: dict[int, Resource] = {}
    key = settings.HEADRACE_SECRETS_KEY
    for first in range(0, len(values), _VALUES_IN_A_QUERY):
        rows = revisions.filter(**{f"{column}__in": values[first : first + _VALUES_IN_A_QUERY]})
        unread = []
        for pk, digest, sealed in rows.values_list("pk", "digest", "sealed_document"):
            if resource := _KEPT.get((digest, sealed, key)):
                found[pk] = resource
            else:
                unread.append(pk)
        for pk, revision in Revision.objects.in_bulk(unread).items():
            found[pk] = _keep(revision, revision.reveal())
    return found


def _keep(revision: Revision, resource: Resource) -> Resource:
    if len(_KEPT) >= _MOST_KEPT:
        _KEPT.clear()
    contents = (revision.digest, revision.sealed_document, settings.HEADRACE_SECRETS_KEY)
    return _KEPT.setdefault(contents, resource)


def store_snapshot(
    factory: Factory, definitions: Definitions, catalog: Catalog, *, author: str
) -> Version:
    with writing():
        ids = store_revisions(factory, definitions, catalog)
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
    resources = _read(Revision.objects.all(), "pk", list(revision_ids.values()))
    return {key: resources[revision_id] for key, revision_id in revision_ids.items()}
