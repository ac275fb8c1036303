"""One resolved copy. From here on, it does not matter which version or spelling asked for it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from factories.definitions.errors import Unsupported
from factories.definitions.resources import AdfVersion, Reference
from factories.definitions.views import Activity
from runner.copy.datasets.base import Files, Table
from runner.copy.datasets.text_settings import LEGACY_DIALECT
from runner.copy.file_misfits import misfits
from runner.copy.settings import CopySettings
from runner.copy.web_misfits import sink_misfits, source_misfits
from runner.formats.delimited.dialect import Dialect
from runner.formats.kinds import ExcelFormat, XmlFormat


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
        return all(isinstance(side, Files) and not (side.dialect or side.format) for side in sides)

    def refusals(self) -> Iterator[Unsupported]:
        if isinstance(self.sink, Files) and isinstance(self.sink.format, ExcelFormat | XmlFormat):
            kind = self.sink.dataset.node.get("type")
            advice = "As in ADF, it is only a source."
            yield Unsupported(kind.place, f"a sink of the dataset type '{kind.value}'", advice)

    def verified(self) -> "Plan":
        for refusal in self.refusals():
            raise refusal
        for side, data in ((self.settings.source, self.source), (self.settings.sink, self.sink)):
            for problem in side.misplaced(has_files=isinstance(data, Files)):
                raise problem
            if isinstance(data, Files) and data.is_binary and not self.copies_bytes:
                raise side.node.error(
                    f"The dataset '{data.dataset.name}' is Binary, so the other one must be too."
                )
        for problem in misfits(self.settings, self.source, self.sink, self.copies_bytes):
            raise problem
        for problem in (
            *source_misfits(self.settings.source.node, self.source),
            *sink_misfits(self.settings.sink.node, self.sink),
        ):
            raise problem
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
        return self.settings.source.dialect_over(files.dialect)

    def write_dialect(self, files: Files) -> Dialect:
        sink, dialect = self.settings.sink, files.dialect or LEGACY_DIALECT
        return replace(
            dialect,
            header=dialect.header or sink.add_header,
            quote_all_text=sink.format.quote_all_text,
        )
