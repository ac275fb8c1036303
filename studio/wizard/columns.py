"""The wizard's Mapping step: where each column goes, and how its text is read."""

from dataclasses import dataclass, replace
from functools import cached_property

from factories.definitions.errors import Place
from factories.definitions.node import Json, JsonObject, Node
from factories.definitions.views import Dataset
from factories.expressions.literals import literals
from runner.browsing.documents import arrays_in
from runner.browsing.matching import match_columns, mirrored, title_of
from runner.browsing.readings import Reading, Readings, readings_of
from runner.browsing.samples import Sample, cell_text
from runner.browsing.schemas import mapped_columns
from runner.copy.conversion.convert import can_convert
from runner.copy.flattening import Flattener
from runner.copy.mapping import fold
from runner.formats.json_paths import JsonPath
from runner.rows.columns import Column, LogicalType
from studio.wizard.blueprint import Unanswered
from studio.wizard.ends import Sink

ROWS_SHOWN = 8


@dataclass(frozen=True)
class Line:
    source: JsonObject
    values: list[str | None]
    sink: str
    """Empty if the column is left out."""
    readings: list[Reading]
    reading: Reading | None
    """None until the person says which of the readings is meant."""

    @property
    def title(self) -> str:
        return title_of(self.source)

    @property
    def example(self) -> str:
        return next(filter(None, self.values), "")


def as_dataset(properties: JsonObject) -> Dataset:
    return Dataset("", Node(properties, Place("The dataset")))


class Columns:
    def __init__(self, sink: Sink) -> None:
        self.sink, self.source, self.answers = sink, sink.source, sink.answers

    @cached_property
    def arrays(self) -> list[str]:
        return [str(each) for each in arrays_in(self.source.sample.documents or [])]

    @property
    def collection(self) -> JsonPath | None:
        chosen = self.answers.get("collection")
        return JsonPath.parse(chosen) if chosen and chosen in self.arrays else None

    @cached_property
    def sinks(self) -> dict[str, JsonObject] | None:
        if (columns := self.sink.columns) is None:
            return None
        found = mapped_columns(Sample(columns), as_dataset(self.sink.properties))
        return {title_of(each): each for each in found}

    @cached_property
    def lines(self) -> list[Line]:
        source, sinks = self.source, self.sinks
        self.answers.tie("read:", (source.service.name, source.title))
        self.answers.tie("to:", (source.service.name, source.title, sinks and list(sinks)))
        columns = mapped_columns(source.sample, as_dataset(source.properties), self.collection)
        matching = (
            mirrored(columns, as_paths=False)
            if sinks is None
            else match_columns(columns, list(sinks.values()))
        )
        proposed = {title_of(a): title_of(b) for a, b in matching.pairs}
        lines = []
        for column, values in zip(columns, self._values(columns), strict=True):
            title = title_of(column)
            sink = self.answers.get(f"to:{title}", proposed.get(title, ""))
            sink = sink.strip() if sinks is None else sink if sink in sinks else ""
            readings = self._readings(title, values, sink)
            said = self.answers.get(f"read:{title}")
            reading = next((r for r in readings.offered if r.key == said), readings.proposed)
            lines.append(Line(column, values, sink, readings.offered, reading))
        return lines

    def _values(self, columns: list[JsonObject]) -> list[list[str | None]]:
        rows = self.source.sample.rows
        if (documents := self.source.sample.documents) is not None:
            paths = {title_of(each): JsonPath.parse(title_of(each)) for each in columns}
            flattener = Flattener(paths, self.collection)
            rows = [
                list(map(cell_text, row))
                for document in documents[:ROWS_SHOWN]
                for row in flattener.rows_of(document, "The sample", 1)
            ]
        return [[row[index] for row in rows] for index in range(len(columns))]

    def _readings(self, title: str, values: list[str | None], sink: str) -> Readings:
        """Text that goes to text is copied as it is spelled."""
        text, layout = Reading(values=values), self.source.layout
        target = next((c.type for c in self.sink.columns or () if c.name == sink), None)
        if self.sink.holds == "files" and self.sink.layout.format == "DelimitedText":
            target = LogicalType.STRING
        if not (layout and layout.format == "DelimitedText") or target is LogicalType.STRING:
            return Readings([text], text)
        found = readings_of(title, values)
        offered = [each for each in found.offered if not target or can_convert(each.type, target)]
        return Readings(offered, found.proposed if len(offered) > 1 else text)

    @property
    def copied(self) -> list[Line]:
        return [each for each in self.lines if each.sink]

    @property
    def not_copied(self) -> list[str]:
        return [each.title for each in self.lines if not each.sink]

    @property
    def not_filled(self) -> list[str]:
        filled = {each.sink for each in self.lines}
        return [name for name in self.sinks or () if name not in filled]

    @property
    def sample(self) -> Sample:
        """The first rows, as the sink will get them."""
        read = [(each, each.reading) for each in self.copied if each.reading]
        columns = [Column(line.sink, reading.type) for line, reading in read]
        rows = zip(*(reading.values[:ROWS_SHOWN] for _, reading in read), strict=True)
        return replace(self.source.sample, columns=tuple(columns), rows=[list(r) for r in rows])

    def check(self) -> None:
        if self.source.is_binary:
            return
        if not self.copied:
            raise Unanswered("Give at least one column a place in the sink.")
        names = [each.sink if self.sinks else fold(each.sink) for each in self.copied]
        if twice := [
            each.sink for each, n in zip(self.copied, names, strict=True) if names.count(n) > 1
        ]:
            raise Unanswered(f"Two columns would go to '{twice[0]}'.")
        if unclear := next((each for each in self.copied if each.reading is None), None):
            raise Unanswered(
                f"'{unclear.example}' in '{unclear.title}' can be read in more than one way. "
                "Say which is meant."
            )
        needed = [c.name for c in self.sink.columns or () if not (c.nullable or c.generated)]
        if missing := [name for name in needed if name in self.not_filled]:
            raise Unanswered(
                f"The sink's column '{missing[0]}' takes no nulls. Map a column to it."
            )

    @property
    def goes_by_name(self) -> bool:
        """Then it needs no mapping, which would drop any column that the sample lacks."""

        def is_as_it_is(line: Line) -> bool:
            same = {"name": line.sink, "path": str(JsonPath((line.sink,)))}
            is_converted = len(line.readings) > 1 and line.reading and line.reading.hints
            return not is_converted and any(line.source.get(k) == v for k, v in same.items())

        is_open = self.source.may_have_other_columns and not self.collection
        return is_open and all(map(is_as_it_is, self.lines))

    @property
    def translator(self) -> Json:
        is_json = self.sink.holds == "files" and self.sink.layout.format == "Json"
        mappings: list[Json] = []
        for line in self.copied:
            sink: JsonObject = (
                {"path": str(JsonPath((line.sink,)))} if is_json else {"name": line.sink}
            )
            hints = line.reading.hints if line.reading and len(line.readings) > 1 else {}
            mappings.append(
                {"source": line.source | hints, "sink": (self.sinks or {}).get(line.sink, sink)}
            )
        translator: JsonObject = {"type": "TabularTranslator"}
        if not self.goes_by_name:
            translator["mappings"] = mappings
        if self.collection:
            translator["collectionReference"] = str(self.collection)
        is_nested = self.source.sample.documents is not None
        return literals(
            translator | {"mapComplexValuesToString" if is_nested else "typeConversion": True}
        )
