"""Outputs that a person has pinned: mocks that only Debug uses, and that git ignores."""

from factories.definitions.node import Json, JsonObject
from factories.definitions.yaml_text import write_yaml
from runner.cancel import CancelToken
from runner.mocks.sources import PINS_FILE, pins_in
from runner.stores.base import LocalFolders
from runner.stores.local import locks, workspace


def pinned_in(local: LocalFolders, pipeline: str) -> list[str]:
    return [each.activity for each in pins_in(local) if each.pipeline == pipeline and each.activity]


def set_pin(local: LocalFolders, pipeline: str, activity: str, output: JsonObject | None) -> None:
    """With no output, it is unpinned."""
    with workspace.reporting("keep the pinned outputs"):
        workspace.prepare(local)
        with locks.locked(local, locks.STORAGE, CancelToken()):
            pins: list[Json] = [
                each.node.value
                for each in pins_in(local)
                if (each.pipeline, each.activity) != (pipeline, activity)
            ]
            if output is not None:
                pins.append({"pipeline": pipeline, "activity": activity, "output": output})
            staged = local.work / f"{PINS_FILE}.new"
            workspace.refuse_links(staged, local.work)
            staged.write_text(write_yaml(pins), encoding="utf-8")
            staged.replace(local.work / PINS_FILE)
