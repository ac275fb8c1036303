"""One resolved copy. From here on, it does not matter which version or spelling asked for it."""

from dataclasses import dataclass, replace

from factories.definitions.resources import AdfVersion, Reference
from factories.definitions.views import Activity
from runner.copy.datasets.base import Files, Table
from runner.copy.datasets.text_settings import LEGACY_DIALECT
from runner.copy.settings import CopySettings
from runner.formats.delimited.dialect import Dialect


def endpoints(activity: Activity) -> tuple[Reference, Reference]:
    """The datasets to read and to write. Further inputs are there to be waited for."""
    for key, found in (("inputs", activity.inputs), ("outputs", activity.outputs)):
        if not found or (len(found) > 1 and key == "outputs"):
            raise activity.node.get(key).error(
                f"A copy needs one dataset in '{key}', and this one has {len(found)}."
            )
    return activity.inputs[0], activity.outputs[0]


@dataclass(frozen=True)
class Plan:
    settings: CopySettings
    version: AdfVersion
    sources: list[Files | Table]
    """One dataset, once for each of its slices that is read."""
    sink: Files | Table

    @property
    def source(self) -> Files | Table:
        return self.sources[0]

    @property
    def copies_bytes(self) -> bool:
        sides = (self.source, self.sink)
        return all(isinstance(side, Files) and side.dialect is None for side in sides)

    def verified(self) -> "Plan":
        for side, data in ((self.settings.source, self.source), (self.settings.sink, self.sink)):
            for problem in side.misplaced(has_files=isinstance(data, Files)):
                raise problem
            if isinstance(data, Files) and data.is_binary and not self.copies_bytes:
                raise side.node.error(
                    f"The dataset '{data.dataset.name}' is Binary, so the other one must be too."
                )
        if self.copies_bytes:
            source = self.settings.source
            for node, is_set in (
                (self.settings.translator.node, self.settings.translator.pairs),
                (source.node, source.skip_lines or source.format.skip_lines),
            ):
                if is_set:
                    raise node.error(
                        "Neither dataset has a format, so bytes are copied as they are. "
                        "Give them one to map columns or to skip lines."
                    )
        return self

    def read_dialect(self, files: Files) -> Dialect:
        source, dialect = self.settings.source, files.dialect or LEGACY_DIALECT
        nulls = list(dialect.nulls)
        if source.nulls is not None:
            nulls = source.nulls.split(",") + [null for null in nulls if not null]
        if source.empty_is_null is not None:
            nulls = [null for null in nulls if null] + [""] * source.empty_is_null
        return replace(
            dialect,
            delimiter=source.delimiter or dialect.delimiter,
            nulls=tuple(nulls),
            skip_lines=source.format.skip_lines or source.skip_lines or dialect.skip_lines,
        )

    def write_dialect(self, files: Files) -> Dialect:
        sink, dialect = self.settings.sink, files.dialect or LEGACY_DIALECT
        return replace(
            dialect,
            header=dialect.header or sink.add_header,
            quote_all_text=sink.format.quote_all_text,
        )

    @property
    def recursive(self) -> bool:
        source = self.settings.source
        stated = source.recursive if source.store.recursive is None else source.store.recursive
        is_shallow = self.version == 1 and source.node.is_a("FileSystemSource")
        return not is_shallow if stated is None else stated
