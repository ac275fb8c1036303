from factories.definitions.lineage import Lineage
from factories.definitions.resources import Definitions, Kind
from tests.support.control import activity, call, for_each
from tests.support.documents import copy, csv, pipeline, resource, slice_copy, sliced


def links(adf_version, *resources):
    lineage = Lineage(Definitions(adf_version, resources))
    names = {key: each.name for key, each in lineage.resources.items()}
    return {f"{names[each.source]} {each.verb} {names[each.target]}" for each in lineage.links}


def to(kind, name):
    return {"referenceName": name, "type": f"{kind}Reference"}


def test_copies_lookups_data_flows_calls_and_triggers_are_all_followed():
    ends = {
        "sources": [{"dataset": to("Dataset", "c")}],
        "sinks": [{"dataset": to("Dataset", "d")}],
    }
    needs = {"dependsOn": [{"referenceTrigger": to("Trigger", "Early")}]}
    assert links(
        2,
        *(csv(name, "x/y") for name in ("a", "b", "c", "d", "e", "unused")),
        resource(Kind.DATA_FLOW, "Flow", {"typeProperties": ends}),
        pipeline("Child", activity("Flow", "ExecuteDataFlow", dataflow=to("DataFlow", "flow"))),
        pipeline(
            "P",
            for_each("Loop", [], copy("Copy", "A", "b"), call("Call", "child")),
            activity("Look", "Lookup", dataset=to("Dataset", "e")),
            copy("Off", "unused", "unused", state="Inactive"),
            call("Again", "P"),
        ),
        resource(
            Kind.TRIGGER, "Early", {"pipelines": [{"pipelineReference": to("Pipeline", "P")}]}
        ),
        resource(Kind.TRIGGER, "Late", {"typeProperties": needs}),
    ) == {
        *("a reads P", "e reads P", "P writes b", "P calls Child", "P calls P"),
        *("c reads Child", "Child writes d", "Early starts P", "Early waits Late"),
    }


def test_a_one_time_pipeline_is_left_out_and_a_fault_hides_nothing_else():
    assert links(
        1,
        *(sliced(name, "x/y") for name in ("In", "Out")),
        pipeline("P", slice_copy("Faulty", ["In"], "Gone"), slice_copy("Copy")),
        pipeline("Once", slice_copy("Copy"), pipelineMode="onetime"),
        resource(Kind.PIPELINE, "Shapeless", "text"),
    ) == {"In reads P", "P writes Out"}


def test_pages_hold_each_resource_once_and_keep_small_groups_whole():
    groups = [
        [
            csv(f"in{n}", "x/y"),
            csv(f"out{n}", "x/y"),
            pipeline(f"p{n}", copy("C", f"in{n}", f"out{n}")),
        ]
        for n in range(7)
    ]
    lineage = Lineage(Definitions(2, (each for group in groups for each in group)))
    pages = lineage.pages(7)
    assert sorted(key for page in pages for key in page) == sorted(lineage.resources)
    assert all(lineage.neighbours(key) <= set(page) for page in pages for key in page)
