"""Bringing another factory's resources into a draft. It deletes nothing, and starts nothing."""

from dataclasses import dataclass

from django.utils.crypto import salted_hmac

from factories.changes import Change
from factories.definitions.delivering import says_the_same
from factories.definitions.masking import keep_secrets_if_safe
from factories.definitions.source import Source
from factories.drafts.base import Draft, DraftError, Write


@dataclass(frozen=True)
class ImportPlan:
    new: list[Change]
    differing: list[Change]
    unchanged: int

    @property
    def mark(self) -> str:
        """Stands for the plan as it was shown. Other files, or a changed draft, give another."""
        sides = (side for each in self.new + self.differing for side in (each.before, each.after))
        text = " ".join(side.fingerprint if side else "-" for side in sides)
        return salted_hmac("import", text, algorithm="sha256").hexdigest()


class PlanChanged(DraftError):
    def __init__(self) -> None:
        super().__init__(
            "The files or the draft have changed, so nothing was imported. Look again."
        )


def plan_import(draft: Draft, source: Source) -> ImportPlan:
    now, version = draft.definitions(), source.folder.definitions.adf_version
    is_blank_folder = draft.factory.folder and not (draft.factory.published_id or list(now))
    if version != now.adf_version and not is_blank_folder:
        raise DraftError(
            f"That is for ADF version {version}, and this factory is version {now.adf_version}."
        )
    new, differing, unchanged = [], [], 0
    for resource in sorted(source.resources(draft.catalog), key=lambda each: each.key):
        held = now.get(resource.key)
        if held is None:
            new.append(Change(resource, "new"))
            continue
        resource = keep_secrets_if_safe(resource, held, draft.catalog)
        if resource.key in source.placeholders or says_the_same(resource, held):
            unchanged += 1
        else:
            differing.append(Change(resource, "edited", held))
    return ImportPlan(new, differing, unchanged)


def import_into(draft: Draft, source: Source, mark: str, *, replace: bool) -> list[Change]:
    """All or nothing, and only what the plan with that mark showed."""
    with draft.changing():
        plan = plan_import(draft, source)
        if plan.mark != mark:
            raise PlanChanged
        made = plan.new + plan.differing if replace else plan.new
        draft.apply([Write(each.after, each.before) for each in made])
    return made
