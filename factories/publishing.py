"""Making a draft the version that runs."""

from django.db.models import Max

from factories.database import writing
from factories.drafts.base import Draft, DraftError
from factories.models import Factory, Release, Version
from factories.versions import store_version


def publish(draft: Draft, *, author: str, environment: str) -> Version:
    """All or nothing. It refuses a factory with errors, and to overwrite another's change."""
    factory = draft.factory
    with writing():
        factory.lock()
        draft.refresh()
        if conflicts := draft.conflicts():
            raise DraftError(
                f"Someone else has published {', '.join(conflicts)} since you began to change it. "
                "Copy your text, discard your change, and make it again on top of theirs."
            )
        if errors := draft.validate().errors:
            raise DraftError(f"Nothing was published. {errors[0].place}: {errors[0].message}")
        version = factory.published
        if version is None or draft.changes():
            last = factory.versions.aggregate(last=Max("number"))["last"] or 0
            factory.published = version = store_version(
                factory, draft.definitions(), draft.catalog, author=author, number=last + 1
            )
            factory.save(update_fields=["published"])
        draft.mark_published()
        Release.objects.update_or_create(
            factory=factory, environment=environment, defaults={"version": version}
        )
        return version


def release_of(factory: Factory, environment: str) -> Release | None:
    return Release.objects.filter(factory=factory, environment=environment).first()
