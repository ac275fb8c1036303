"""Version 1 activity windows."""

import re

from django.http import HttpResponse, JsonResponse

from factories import clock
from factories.calendars.grid import EARLIEST, LATEST
from factories.calendars.windows import Window
from factories.definitions.node import Node
from factories.definitions.production import Producer, Production
from factories.definitions.resources import Definitions, Kind
from factories.definitions.times import format_time, parse_time
from factories.definitions.views import Pipeline
from factories.environments.stored import current_environment
from runner.scheduling.activity_windows import Position, WindowQuery, activity_windows
from runner.scheduling.one_time import one_time_states
from runner.scheduling.records import attempts_of, window_record
from runner.scheduling.schedule import Schedule
from studio.api.calls import ApiError, Call, not_found

PAGE_SIZE = 200
MOST_PER_PAGE = 1000

_STATES = ("Waiting", "InProgress", "Ready", "Failed", "Skipped", "None")
_SUBSTATES = (
    *("ScheduledTime", "DatasetDependencies", "ComputeResources", "ConcurrencyLimit", "Retry"),
    *("ActivityResume", "Validation", "ValidationRetry", "Validating", "TimedOut", "Canceled"),
)
_FILTERS = ("PipelineName", "ActivityName", "ActivityType", "WindowState", "WindowSubstate")
_EQUALITY = re.compile(r"\s*(\w+)\s+eq\s+'((?:[^']|'')*)'\s*(?:and\b|\Z)", re.IGNORECASE)


def list_windows(
    call: Call, collection: str = "", name: str = "", activity: str = ""
) -> HttpResponse:
    filters = _filters(call.body.get("filter"))
    query, top = _query(call, filters), call.body.get("top")
    size = min(top.integer(), MOST_PER_PAGE) if top.present and top.integer() > 0 else PAGE_SIZE
    schedule = Schedule.released(call.factory, current_environment())
    production = Production.of(schedule.definitions if schedule else Definitions(1, []))
    producers, once = (
        _wanted(call, each, collection, name, activity, filters)
        for each in (production.producers, production.one_time_activities)
    )
    page, position = (
        activity_windows(schedule, producers, query, size, _after(call)) if schedule else ([], None)
    )
    if schedule and not _after(call):
        page = [each for each in one_time_states(schedule, once) if query.admits(each[1])] + page
    attempts = attempts_of(state for _, state in page)
    where = {"resourceGroupName": call.group, "dataFactoryName": call.factory.name}
    windows = [where | window_record(producer, state, attempts) for producer, state in page]
    next_link = position and call.url(**{"$skipToken": f"{format_time(position[0])}_{position[1]}"})
    value = {"activityWindows": windows, "lastUpdate": format_time(clock.now())}
    return JsonResponse({"value": value, "nextLink": next_link})


def _wanted(
    call: Call, producers: list[Producer], collection: str, name: str, activity: str, filters: Node
) -> list[Producer]:
    if collection.lower() == "datapipelines":
        pipeline = Pipeline.of(call.published(Kind.PIPELINE, name))
        producers = [each for each in producers if each.pipeline == pipeline.name]
        if activity and activity.casefold() not in {
            each.name.casefold() for each in pipeline.activities
        }:
            raise not_found(f"'{pipeline.name}' has no activity named '{activity}'.")
    elif collection:
        key = call.published(Kind.DATASET, name).key
        producers = [each for each in producers if key in {output.key for output in each.outputs}]

    def is_wanted(producer: Producer) -> bool:
        pairs = [
            (activity or None, producer.activity.name),
            (filters.get("ActivityName").value, producer.activity.name),
            (filters.get("ActivityType").value, producer.activity.type_name),
            (filters.get("PipelineName").value, producer.pipeline),
        ]
        return all(
            wanted is None or str(wanted).casefold() == has.casefold() for wanted, has in pairs
        )

    return list(filter(is_wanted, producers))


def _filters(node: Node) -> Node:
    text = node.text() if node.present else ""
    if _EQUALITY.sub("", text).strip():
        raise node.error(
            f"A filter is NAME eq 'text', joined by 'and'. Names: {', '.join(_FILTERS)}."
        )
    pairs = _EQUALITY.findall(text)
    names = [Node(name, node.place).choice(_FILTERS) for name, _ in pairs]
    if len(set(names)) < len(names):
        raise node.error("A filter can test each name once.")
    return Node(
        {name: pair[1].replace("''", "'") for name, pair in zip(names, pairs, strict=True)},
        node.place,
    )


def _query(call: Call, filters: Node) -> WindowQuery:
    body = call.body

    def chosen(name: str, choices: tuple[str, ...]) -> str | None:
        node = body.get(name) if body.get(name).present else filters.get(name)
        return node.choice(choices) if node.present else None

    start, end, run_start, run_end = (
        node.time() if node.present else None
        for node in map(body.get, ("windowStart", "windowEnd", "runStart", "runEnd"))
    )
    orders = [f"WindowStart{way}" for way in ("", " asc", " desc")]
    order = (
        body.get("orderBy").choice(orders) if body.get("orderBy").present else "WindowStart desc"
    )
    return WindowQuery(
        start=start,
        end=end,
        state=chosen("windowState", _STATES),
        substate=chosen("windowSubstate", _SUBSTATES),
        ran=Window(run_start or EARLIEST, run_end or LATEST) if run_start or run_end else None,
        newest_first=order.endswith("desc"),
    )


def _after(call: Call) -> Position | None:
    start, _, place = call.request.GET.get("$skipToken", "").partition("_")
    try:
        return (parse_time(start), int(place)) if start else None
    except ValueError:
        raise ApiError(400, "BadRequest", "The $skipToken is not one that was given out.") from None
