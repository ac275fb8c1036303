"""The Copy Data wizard: its steps in order, and the resources that they come to."""

from collections.abc import Callable

from factories.definitions.node import JsonObject
from factories.definitions.resources import Kind
from factories.expressions.literals import literal
from runner.browsing.samples import Sample
from runner.browsing.schemas import schema_for
from studio.wizard.answers import Answers
from studio.wizard.blueprint import Blueprint, copy_activity, reference, stem_of
from studio.wizard.columns import Columns, as_dataset
from studio.wizard.ends import Sink, Source
from studio.wizard.schedule import Schedule
from studio.wizard.version_1 import draw_sliced

STEPS = ("Source", "Sink", "Mapping", "Schedule", "Summary")


class CopyData:
    def __init__(self, answers: Answers) -> None:
        self.answers = answers
        self.source = Source(answers)
        self.sink = Sink(answers, self.source)
        self.columns = Columns(self.sink)
        self.schedule = Schedule(answers)

    @property
    def checks(self) -> list[Callable[[], object]]:
        """One for each step. Each raises what keeps a person from going past it."""
        return [
            lambda: self.source.sample,
            self.sink.check,
            self.columns.check,
            self.schedule.check,
            lambda: self.draw(Blueprint(self.answers.definitions)),
        ]

    @property
    def usual_name(self) -> str:
        source = self.source
        return "Copy" + (
            stem_of(source.table.table if source.holds == "tables" else source.title) or "Data"
        )

    def draw(self, blueprint: Blueprint) -> None:
        source, sink = self.source, self.sink
        name = self.answers.get("name", "").strip() or self.usual_name
        if source.is_sliced:
            draw_sliced(blueprint, name, self.columns, self.schedule)
            return
        reads = blueprint.dataset(
            f"{name}Source", source.service, _described(source.properties, source.sample)
        )
        writes = blueprint.dataset(
            f"{name}Sink", sink.service, _described(sink.properties, Sample(sink.columns or ()))
        )
        format_settings = source.layout.format_settings if source.layout else {}
        reading: JsonObject = {"formatSettings": format_settings} if format_settings else {}
        settings: JsonObject = {
            "source": blueprint.side(reads, "source", **reading),
            "sink": blueprint.side(writes, "sink", **self._writing),
        }
        if not source.is_binary:
            settings["translator"] = self.columns.translator
        activity = copy_activity("Copy data", reference(reads), reference(writes), **settings)
        blueprint.parameters |= self.schedule.parameters
        pipeline = blueprint.add_pipeline(name, [activity])
        if self.schedule.kind != "once":
            blueprint.add(Kind.TRIGGER, f"{name}Trigger", self.schedule.trigger(pipeline))

    @property
    def _writing(self) -> JsonObject:
        sink = self.sink
        if sink.empties:
            return {"preCopyScript": literal(sink.emptying_script)}
        if sink.is_new:
            return {"tableOption": "autoCreate"}
        return {"storeSettings": {"copyBehavior": "MergeFiles"}} if sink.merges else {}


def _described(properties: JsonObject, sample: Sample) -> JsonObject:
    if not sample.columns:
        return properties
    return properties | {"schema": schema_for(sample, as_dataset(properties), 2)}
