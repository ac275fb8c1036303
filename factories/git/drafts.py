"""A branch, as a draft that everyone on it shares."""

from pathlib import Path

from dulwich.objects import Blob

from factories import clock
from factories.catalog import Catalog
from factories.changes import Change, changes_between, in_turn, is_same
from factories.definitions.exporting import as_adf_writes, portable_stem
from factories.definitions.json_text import decode, strict_text
from factories.definitions.masking import secret_values
from factories.definitions.node import JsonObject
from factories.definitions.resources import Definitions, Resource
from factories.drafts.filed import FiledDraft, Reading
from factories.drafts.files import encoded_like
from factories.git.errors import GitError
from factories.git.models import Branch, Note
from factories.git.notes import (
    Kept,
    forget_renames,
    note_at,
    pending_renames,
    with_secrets,
)
from factories.git.objects import Objects
from factories.git.snapshots import Snapshot, snapshot
from factories.git.trees import entry_at, leaf
from factories.versions import published_definitions, store_revisions


def definitions_at(objects: Objects, commit: str, catalog: Catalog) -> Definitions:
    """With their secrets."""
    note = Note.objects.filter(repository=objects.repository, commit=commit).first()
    filed = snapshot(objects, commit).folder.definitions
    resources = with_secrets(filed, note.secrets if note else {}, catalog)
    return Definitions(objects.repository.factory.version_of_adf, resources)


class BranchDraft(FiledDraft):
    called = "the branch"

    def __init__(self, branch: Branch, catalog: Catalog) -> None:
        super().__init__(branch.repository.factory, catalog, branch.draft_name)
        self.branch = branch
        self.repository = branch.repository
        self.objects = Objects(branch.repository)
        self._is_stale = False

    def refresh(self) -> None:
        super().refresh()
        self._is_stale = True

    def current(self) -> Branch:
        if self._is_stale:
            row = Branch.objects.select_related("repository").filter(pk=self.branch.pk).first()
            if row is None or not row.repository.is_connected:
                raise GitError(f"The branch '{self.branch}' was removed or disconnected just now.")
            row.repository.factory = self.factory
            self.branch, self.repository = row, row.repository
            self.objects, self._is_stale = Objects(row.repository), False
        return self.branch

    @property
    def files(self) -> Snapshot:
        branch = self.current()
        return snapshot(self.objects, branch.head, branch.edits)

    def secrets(self) -> dict[str, Kept]:
        branch = self.current()
        secrets = note_at(self.objects, branch.head).secrets | branch.secret_edits
        return {key: each for key, each in secrets.items() if each}

    def _read(self) -> Reading:
        folder = self.files.folder
        resources = with_secrets(folder.definitions, self.secrets(), self.catalog)
        return Reading(self.factory, folder, Definitions(self.factory.version_of_adf, resources))

    def _exists(self, file: Path) -> bool:
        return file in self.files.paths

    def _read_text(self, file: Path) -> str:
        try:
            return decode(self.files.contents[file]).replace("\r\n", "\n")
        except UnicodeDecodeError:
            raise GitError(f"{file.name} is not UTF-8. Mend it in a clone, and pull.") from None

    def _file_for(self, resource: Resource) -> Path:
        file = super()._file_for(resource)
        return file if self._exists(file) else file.with_stem(portable_stem(file.stem))

    def _new_text(self, document: JsonObject) -> str:
        return as_adf_writes(document).decode()

    def _text_for_file(
        self, resource: Resource, for_file: Resource, filed: Resource | None, typed: str
    ) -> str:
        """The layout of what was typed is used only for the sake of comments."""
        texts = (typed, self.text(filed) if filed else "")
        has_comments = any(strict_text(each) != each for each in texts)
        return super()._text_for_file(resource, for_file, filed, typed if has_comments else "")

    def _put(self, texts: dict[Path, str | None], kept: dict[str, Resource | None]) -> None:
        branch, files = self.current(), self.files
        tree, edits, blobs = self.objects.tree_of(branch.head), dict(branch.edits), []
        committed = snapshot(self.objects, branch.head)
        staying = {
            p.casefold() for file, p in files.paths.items() if texts.get(file, "") is not None
        }
        # A renamed file keeps the encoding and line ends that it had under its old name.
        gone = next((files.contents[file] for file, text in texts.items() if text is None), b"{}")
        for file, text in texts.items():
            path = files.path_of(file)
            held, sha = entry_at(self.objects, tree, path), None
            if text is not None:
                is_foreign = held and path not in committed.paths.values()
                if file not in files.paths and (is_foreign or path.casefold() in staying):
                    raise GitError(f"{path} is there already, and holds something else.")
                if leaf(entry_at(self.objects, tree, folder := path.rpartition("/")[0])):
                    raise GitError(f"{folder} in the repository is not a folder.")
                blobs.append(Blob.from_string(encoded_like(files.contents.get(file, gone), text)))
                sha = blobs[-1].id.decode()
            edits[path] = sha
            if sha == (held and held.sha):
                del edits[path]
        self.objects.add(*blobs)
        branch.edits, branch.secret_edits = edits, self._secret_edits(kept)
        branch.save(update_fields=["edits", "secret_edits"])
        self.refresh()

    def _secret_edits(self, kept: dict[str, Resource | None]) -> dict[str, Kept | None]:
        """A save that leaves the secrets as they were does not make them newer."""
        branch, secrets = self.current(), self.secrets()
        ids = store_revisions(self.factory, filter(None, kept.values()), self.catalog)
        noted, committed = note_at(self.objects, branch.head).secrets, self.committed()
        edits, now = dict(branch.secret_edits), int(clock.now().timestamp() * 1e6)
        for key, resource in kept.items():
            edits[key] = None
            if resource:
                before, typed_at = self.definitions().get(key), secrets.get(key, [0, 0])[1]
                values = secret_values(resource, self.catalog)
                if not before or secret_values(before, self.catalog) != values:
                    typed_at = max(now, typed_at + 1)
                edits[key] = [ids[key], typed_at]
            if (resource == committed.get(key)) if resource else key not in noted:
                del edits[key]
        return edits

    def to_publish(self) -> Definitions:
        return super().to_publish() if self.branch.is_collaboration else self.definitions()

    def conflicts(self) -> list[str]:
        return super().conflicts() if self.branch.is_collaboration else []

    def overridden(self) -> list[str]:
        return super().overridden() if self.branch.is_collaboration else []

    def keep_mine(self, resource_key: str) -> None:
        if self.branch.is_collaboration:
            super().keep_mine(resource_key)

    def obstacle(self) -> str:
        """What runs is always a commit that the remote has, so its rules for reviews hold."""
        branch = self.current()
        main = self.repository.collaboration_branch
        if not branch.is_collaboration:
            return f"Only '{main}' is published. Merge '{branch}' into it, and switch to it."
        if branch.has_edits:
            return f"'{main}' has changes that are not committed. Commit and push them first."
        if branch.head != branch.remote_head:
            is_ahead = branch.head not in self.objects.ancestors(branch.remote_head)
            return f"'{main}' differs from the remote's. {'Push' if is_ahead else 'Pull'} it first."
        published = published_definitions(self.factory)
        for each in self.lacking_secrets():
            if is_same(self.to_publish().get(each.key), each) and published.get(each.key) != each:
                return f"The {each.kind.label} '{each.name}' needs its secret typed again."
        return ""

    def mark_published(self) -> None:
        head = self.current().head
        self.repository.published_commit = head
        self.repository.save(update_fields=["published_commit"])
        forget_renames(self.objects, head)
        super().mark_published()

    def uncommitted_renames(self) -> dict[str, str]:
        return super()._recorded_renames()

    def _renames_to_keep(self) -> dict[str, str]:
        return self.uncommitted_renames()

    def _recorded_renames(self) -> dict[str, str]:
        head = self.current().head
        return in_turn([pending_renames(self.objects, head), self.uncommitted_renames()])

    def committed(self) -> Definitions:
        head = self.current().head
        return definitions_at(self.objects, head, self.catalog)

    def uncommitted(self) -> list[Change]:
        if not self.current().has_edits:
            return []
        return changes_between(self.committed(), self.definitions(), self.uncommitted_renames())

    def lacking_secrets(self) -> list[Resource]:
        """Those whose kept secrets are withheld, as the address is not the one they were for."""
        filed = self.files.folder.definitions
        found = (filed.get(key) for key in self.secrets())
        return [each for each in found if each and each == self.definitions().get(each.key)]
