"""A remote, its objects, and the branches that people work on."""

from django.conf import settings
from django.db import models

from factories.database import JsonTextField
from factories.models import Factory

LONGEST_BRANCH_NAME = 200


class Repository(models.Model):
    """It stays when it is disconnected, so that connecting it again brings its branches back."""

    factory = models.ForeignKey(Factory, models.CASCADE, related_name="+")
    is_connected = models.BooleanField(default=False)
    url = models.CharField(max_length=1024)
    root = models.CharField(max_length=400, blank=True)
    """The factory's folder, with no `/` at either end."""
    collaboration_branch = models.CharField(max_length=LONGEST_BRANCH_NAME)
    username = models.CharField(max_length=200, blank=True)
    sealed_credential = models.TextField(blank=True)
    host_key = models.CharField(max_length=64, blank=True)
    """For SSH, its fingerprint."""
    remote_heads = JsonTextField(default=dict)
    """The remote's commits by branch name, as last seen."""
    fetched_at = models.DateTimeField(null=True)
    published_commit = models.CharField(max_length=40, blank=True)
    base_when_left = JsonTextField(default=dict)
    """The factory's `folder_base`, while this is disconnected."""

    def __str__(self) -> str:
        return self.url


class StoredObject(models.Model):
    """A commit is stored only after all that it refers to."""

    repository = models.ForeignKey(Repository, models.CASCADE)
    sha = models.CharField(max_length=40)
    type_number = models.PositiveSmallIntegerField()
    parents = models.TextField(blank=True)
    """A commit's, with spaces between them, so that history is walked in one query."""
    sealed_data = models.TextField()
    """Encrypted, as others may have committed secrets."""

    class Meta:
        constraints = (models.UniqueConstraint(fields=["repository", "sha"], name="stored_once"),)
        indexes = (models.Index(fields=["repository", "type_number"], name="objects_by_type"),)

    def __str__(self) -> str:
        return self.sha


class Note(models.Model):
    """What belongs to a commit and is never pushed. Every branch's head has one."""

    repository = models.ForeignKey(Repository, models.CASCADE)
    commit = models.CharField(max_length=40)
    secrets = JsonTextField(default=dict)
    """By resource key: the revision that holds its secrets, and when they were typed."""
    renames = JsonTextField(null=True)
    """New keys by old ones, of those that this commit made and that are yet to be published."""

    class Meta:
        constraints = (models.UniqueConstraint(fields=["repository", "commit"], name="noted_once"),)

    def __str__(self) -> str:
        return self.commit


class Branch(models.Model):
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="branches")
    name = models.CharField(max_length=LONGEST_BRANCH_NAME)
    head = models.CharField(max_length=40)
    edits = JsonTextField(default=dict)
    """Saved and not committed: blobs by path, with None for a deletion."""
    secret_edits = JsonTextField(default=dict)
    """The same, over the head's `Note.secrets`."""

    class Meta:
        constraints = (models.UniqueConstraint(fields=["repository", "name"], name="one_branch"),)

    def __str__(self) -> str:
        return self.name

    @property
    def is_collaboration(self) -> bool:
        return self.name == self.repository.collaboration_branch

    @property
    def remote_head(self) -> str:
        return str(self.repository.remote_heads.get(self.name, ""))

    @property
    def has_edits(self) -> bool:
        return bool(self.edits or self.secret_edits)

    @property
    def draft_name(self) -> str:
        return f"branch/{self.pk}"


class Checkout(models.Model):
    """The branch that a person is on. Without one, it is the collaboration branch."""

    repository = models.ForeignKey(Repository, models.CASCADE)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    branch = models.ForeignKey(Branch, models.CASCADE)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["repository", "user"], name="one_checkout"),)

    def __str__(self) -> str:
        return f"{self.user} on {self.branch}"
