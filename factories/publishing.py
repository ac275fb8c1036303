"""Making the version that runs: from a whole draft, or from single changes as the API does."""

from collections.abc import Mapping

from django.db.models import Max
from django.dispatch import Signal

from factories.catalog import Catalog
from factories.changes import Renames, renames_since
from factories.database import writing
from factories.definitions.errors import DefinitionError
from factories.definitions.periods import with_properties
from factories.definitions.references import users_of
from factories.definitions.resources import Definitions, Kind, Resource
from factories.drafts.base import Draft, DraftError
from factories.environments.stored import environment_of
from factories.models import Factory, Release, Version
from factories.validation.rules import check_resource
from factories.versions import published_definitions, published_ids, store_revisions

released = Signal()
"""Sent with `release`, and the `renames` since the last one, under the factory's lock."""


class InUse(DraftError):
    pass


class PublishedElsewhere(DraftError):
    pass


def publish(draft: Draft, *, author: str, environment: str) -> Version:
    """All or nothing. It refuses a factory with errors, and to overwrite another's change."""
    factory = draft.factory
    with writing():
        factory.lock()
        draft.refresh()
        if obstacle := draft.obstacle():
            raise DraftError(obstacle)
        if conflicts := draft.conflicts():
            raise DraftError(
                f"Someone else has published {', '.join(conflicts)} since you began to change it. "
                "Press Publish again to choose a side."
            )
        if errors := draft.validate().errors:
            raise DraftError(f"Nothing was published. {errors[0].place}: {errors[0].message}")
        environment_of(factory, environment).require_fit(draft.to_publish(), draft.catalog)
        factory.adf_version = draft.to_publish().adf_version
        ids = store_revisions(factory, draft.to_publish(), draft.catalog)
        version = _release(factory, ids, author, environment, draft.renames())
        draft.mark_published()
    return version


def publish_definitions(
    factory: Factory, definitions: Definitions, catalog: Catalog, *, author: str, environment: str
) -> Version:
    """These in place of all that is published, unchecked. It needs the factory's lock."""
    return _release(factory, store_revisions(factory, definitions, catalog), author, environment)


def publish_resources(
    factory: Factory, resources: list[Resource], catalog: Catalog, *, author: str, environment: str
) -> None:
    """Publish just these, and leave every draft alone. It needs the factory's lock.

    Only their own errors stop it: a deployment changes one resource at a time, so those that use
    them may be out of step for a moment.
    """
    _require_released(factory, environment)
    after = Definitions(factory.version_of_adf, [*published_definitions(factory), *resources])
    for resource in resources:
        for finding in check_resource(resource, after, catalog):
            if finding.severity == "error":
                raise DefinitionError(finding.place, finding.message)
    changed = store_revisions(factory, resources, catalog)
    _release(factory, published_ids(factory) | changed, author, environment)


def set_paused(
    factory: Factory, name: str, is_paused: bool, catalog: Catalog, *, author: str, environment: str
) -> None:
    """This is not validated: a pipeline that has gone wrong is the one most in need of a pause."""
    with writing():
        factory.lock()
        _require_released(factory, environment)
        pipeline = published_definitions(factory).require(Kind.PIPELINE, name)
        changed = store_revisions(factory, [with_properties(pipeline, isPaused=is_paused)], catalog)
        _release(factory, published_ids(factory) | changed, author, environment)


def withdraw_resource(
    factory: Factory, resource: Resource, *, author: str, environment: str
) -> None:
    """Publish one deletion. It needs the factory's lock."""
    _require_released(factory, environment)
    if users := users_of(resource, published_definitions(factory)):
        # Deployment scripts look for these words.
        raise InUse(f"{resource.name} cannot be deleted since it is referenced by {users[0].name}.")
    ids = {key: each for key, each in published_ids(factory).items() if key != resource.key}
    _release(factory, ids, author, environment)


def release_of(factory: Factory, environment: str) -> Release | None:
    return Release.objects.filter(factory=factory, environment=environment).first()


def renames_to_follow(factory: Factory, environment: str) -> dict[str, str]:
    """Those that were published since that environment's release."""
    releases = Release.objects.filter(factory=factory, environment=environment)
    return renames_since(factory, releases.values_list("version__number", flat=True).first())


def _require_released(factory: Factory, environment: str) -> None:
    """Else one small change would start every pipeline that was published in another mode."""
    release = release_of(factory, environment)
    if factory.adf_version == 1 and factory.published_id != (release and release.version_id):
        raise PublishedElsewhere(
            f"This factory's {factory.published} was published in another mode. "
            "Publish it in the studio first, which shows the slices that would start."
        )


def _release(
    factory: Factory,
    revision_ids: Mapping[str, int],
    author: str,
    environment: str,
    renames: Renames | None = None,
) -> Version:
    version = factory.published
    if version is None or version.revision_ids != revision_ids:
        last = factory.versions.aggregate(last=Max("number"))["last"] or 0
        factory.published = version = factory.versions.create(
            number=last + 1,
            revision_ids=revision_ids,
            renames=renames or {},
            author=author,
            adf_version=factory.adf_version,
        )
        factory.save(update_fields=["published", "adf_version"])
    renames = renames_to_follow(factory, environment)
    release, _ = Release.objects.update_or_create(
        factory=factory, environment=environment, defaults={"version": version}
    )
    released.send(Release, release=release, renames=renames)
    return version
