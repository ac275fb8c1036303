"""Factories, and the history of their definitions."""

import uuid
from pathlib import Path
from typing import cast

from django.conf import settings
from django.db import models

from factories import clock
from factories.database import JsonTextField, locked
from factories.definitions.folder import folder_of
from factories.definitions.names import MAX_RESOURCE_NAME
from factories.definitions.resources import AdfVersion, Kind, Resource
from factories.sealing import unseal

RESOURCE_KEY_LENGTH = MAX_RESOURCE_NAME + 40
CULTURE = r"^[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8}){0,3}$"


class FactoryQuerySet(models.QuerySet["Factory"]):
    def served(self) -> "FactoryQuerySet":
        """A folder's factory is open only while that folder is being served."""
        return self.filter(folder__in=["", settings.HEADRACE_SERVED_FOLDER])


class Factory(models.Model):
    name = models.CharField(max_length=63)
    key = models.CharField(max_length=63, unique=True)
    """The name in lower case. As in Azure, it is unique across subscriptions."""
    subscription = models.CharField(max_length=64, blank=True)
    resource_group = models.CharField(max_length=90, blank=True)
    """Only the API gives these two. Without them, the API finds the factory under any."""
    location = models.CharField(max_length=64, default="local")
    details = JsonTextField(default=dict)
    """What else the API was given for it, such as `tags` and `identity`."""
    adf_version = models.PositiveSmallIntegerField(choices=[(2, "Version 2"), (1, "Version 1")])
    culture = models.CharField(max_length=32, blank=True)
    environments = JsonTextField(default=dict)
    """By name: the `settings`, and on a server their `text` and the sealed `variables`."""
    folder = models.CharField(max_length=1024, blank=True)
    """If set, this folder's files are the draft."""
    folder_base = JsonTextField(default=dict)
    """The revisions, by resource key, that the folder's files held when last published."""
    published = models.ForeignKey("Version", models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=clock.now)

    objects = FactoryQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name

    @property
    def version_of_adf(self) -> AdfVersion:
        return cast(AdfVersion, self.adf_version)

    @property
    def files(self) -> Path:
        """Where its `local/` and `.headrace/` are."""
        if self.folder:
            return folder_of(Path(self.folder))
        home: Path = settings.HEADRACE_HOME
        return home / "factories" / self.key

    def lock(self) -> None:
        """Take turns with others who publish or move slices, and see what they did."""
        current = locked(Factory.objects.all()).get(pk=self.pk)
        self.published_id, self.folder_base = current.published_id, current.folder_base
        self.environments = current.environments

    def set_folder_base(self, revision_ids: dict[str, int]) -> None:
        self.folder_base = revision_ids
        self.save(update_fields=["folder_base"])


class Revision(models.Model):
    """One state of one resource. It never changes."""

    factory = models.ForeignKey(Factory, models.CASCADE)
    kind = models.CharField(max_length=32)
    name = models.CharField(max_length=MAX_RESOURCE_NAME)
    masked_document = JsonTextField()
    sealed_document = models.TextField(blank=True)
    """The whole document, encrypted, if it has any secret."""
    digest = models.CharField(max_length=64, db_index=True)
    """Of the masked document, so that it tells nothing about the secrets."""

    def __str__(self) -> str:
        return f"{self.kind}/{self.name}"

    def reveal(self) -> Resource:
        document = unseal(self.sealed_document) if self.sealed_document else self.masked_document
        return Resource(Kind(self.kind), self.name, document)


class Version(models.Model):
    """A set of revisions. It never changes."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    factory = models.ForeignKey(Factory, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField(null=True)
    """Counts the published versions. A snapshot that was taken for Debug has none."""
    adf_version = models.PositiveSmallIntegerField()
    revision_ids = JsonTextField()
    """By resource key."""
    renames = JsonTextField(default=dict)
    """The resources that it renamed: new keys by old ones."""
    author = models.CharField(max_length=150)
    created_at = models.DateTimeField(default=clock.now)

    def __str__(self) -> str:
        return f"version {self.number}" if self.number else "a draft"


class Release(models.Model):
    """The version that is scheduled in an environment.

    What was published in local mode must not start against real stores on the next start
    without `--local`, so each environment has its own.
    """

    factory = models.ForeignKey(Factory, models.CASCADE)
    environment = models.CharField(max_length=64)
    version = models.ForeignKey(Version, models.CASCADE)

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["factory", "environment"], name="one_release"),
        )

    def __str__(self) -> str:
        return f"{self.version} in {self.environment}"


class DraftChange(models.Model):
    factory = models.ForeignKey(Factory, models.CASCADE)
    draft = models.CharField(max_length=160)
    """Whose draft this is, such as `user/7`."""
    resource_key = models.CharField(max_length=RESOURCE_KEY_LENGTH)
    base = models.ForeignKey(Revision, models.CASCADE, null=True, related_name="+")
    """What was published when the change began. None for a new resource."""
    revision = models.ForeignKey(Revision, models.CASCADE, null=True, related_name="+")
    """None for a deletion."""

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["factory", "draft", "resource_key"], name="one_change"),
        )

    def __str__(self) -> str:
        return f"{self.resource_key} in {self.draft}"


class DraftRename(models.Model):
    """It tells a published resource under a new name from a deleted one and a new one."""

    factory = models.ForeignKey(Factory, models.CASCADE)
    draft = models.CharField(max_length=160)
    old_key = models.CharField(max_length=RESOURCE_KEY_LENGTH)
    new_key = models.CharField(max_length=RESOURCE_KEY_LENGTH)

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["factory", "draft", "old_key"], name="renamed_once"),
        )

    def __str__(self) -> str:
        return f"{self.old_key} to {self.new_key} in {self.draft}"


class KeptSecrets(models.Model):
    """The secrets that were typed into a served folder's studio. Its file holds only masks."""

    factory = models.ForeignKey(Factory, models.CASCADE)
    resource_key = models.CharField(max_length=RESOURCE_KEY_LENGTH)
    sealed_document = models.TextField()

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["factory", "resource_key"], name="kept_once"),
        )

    def __str__(self) -> str:
        return self.resource_key


class KeyCheck(models.Model):
    """One sealed value. A process whose key cannot open it must not store secrets here."""

    sealed_value = models.TextField()

    def __str__(self) -> str:
        return "The check of the secrets key"
