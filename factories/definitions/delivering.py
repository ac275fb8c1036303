"""Putting an export on disk. What is there already is replaced only if that is asked for."""

import uuid
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from factories.catalog import Catalog
from factories.definitions.archives import zipped
from factories.definitions.exporting import Export, as_adf_writes, masked_side_file
from factories.definitions.folder import FactoryFolder, read_folder
from factories.definitions.json_files import file_at
from factories.definitions.masking import mask
from factories.definitions.resources import Resource


class Undeliverable(Exception):
    pass


@dataclass
class Delivery:
    new: dict[Path, bytes] = field(default_factory=dict)
    replaced: dict[Path, bytes] = field(default_factory=dict)
    unchanged: list[Path] = field(default_factory=list)
    """They say the same but for layout, comments and secrets, which they keep."""

    def add(self, file: Path, data: bytes, *, is_same: bool) -> None:
        if file in self.new or file in self.replaced:
            raise Undeliverable(
                f"Two resources would be written to {file}. Choose an empty folder."
            )
        if is_same:
            self.unchanged.append(file)
        else:
            (self.replaced if file.exists() or file.is_symlink() else self.new)[file] = data

    def write(self) -> None:
        """All are written in full before any takes its name, so a full disk replaces nothing."""
        staged: dict[Path, Path] = {}
        try:
            for file, data in (self.new | self.replaced).items():
                file.parent.mkdir(parents=True, exist_ok=True)
                staged[file] = file.with_name(f".{uuid.uuid4().hex}.partial")
                staged[file].write_bytes(data)
            for file, partial in staged.items():
                partial.replace(file)
        except OSError as error:
            raise Undeliverable(f"{file} cannot be written: {error.strerror}.") from None
        finally:
            for partial in staged.values():
                with suppress(OSError):
                    partial.unlink()


def plan_delivery(
    export: Export, target: Path, catalog: Catalog, *, only_if_absent: set[str]
) -> Delivery:
    """`target` is a folder or a zip. Resources with a key in `only_if_absent` replace none."""
    delivery = Delivery()
    if target.suffix.lower() == ".zip" and not target.is_dir():
        data = zipped(export.files())
        delivery.add(target, data, is_same=target.exists() and target.read_bytes() == data)
        return delivery
    if target.is_file():
        raise Undeliverable(f"{target} is a file. Name a folder, or a zip.")
    there = read_folder(target) if target.exists() and export.resources else None
    for path, document in export.documents.items():
        resource = export.resources.get(path)
        if there and resource:
            held = there.definitions.get(resource.key)
            is_same = held is not None and (
                held.key in only_if_absent or says_the_same(mask(held, catalog), resource)
            )
            delivery.add(_file_in(there, resource, path), as_adf_writes(document), is_same=is_same)
        else:
            present = masked_side_file(path, file_at(target / path).document, catalog)
            is_same = bool(present) and present == document
            delivery.add(target / path, as_adf_writes(document), is_same=is_same)
    return delivery


def says_the_same(first: Resource, second: Resource) -> bool:
    """A template has no place for a file's other keys, such as `type` and `$schema`."""
    return first.name == second.name and as_adf_writes(
        {"": first.properties.value}
    ) == as_adf_writes({"": second.properties.value})


def _file_in(folder: FactoryFolder, resource: Resource, path: str) -> Path:
    if resource.key in folder.files:
        return folder.files[resource.key]
    file = folder.folder_for(resource.kind) / path.partition("/")[2]
    if file in folder.files.values():
        raise Undeliverable(
            f"{file} holds another resource than '{resource.name}'. Rename the file."
        )
    return file
