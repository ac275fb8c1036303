"""The addresses of Monitor that are measured. Import it only once Django is set up."""

from django.urls import reverse

from factories.definitions.times import format_time
from factories.models import Factory
from runner.models import SliceRun, TriggerRun
from runner.monitoring.figures import RANGES
from studio.monitoring.run_views import VIEWS
from studio.monitoring.urls import urlpatterns

NOT_PAGES = {"export-runs"}
"""It streams every run that matches."""


def pages_of(factory: Factory) -> dict[str, tuple[str, str]]:
    """By label: the route's name, and an address."""
    pages = {}

    def add(name: str, *arguments: object, query: str = "", of: str = "") -> None:
        address = reverse(name, args=[factory.name, *arguments]) + (query and f"?{query}")
        pages[f"{name} {of or query}".strip()] = name, address

    runs = factory.runs.filter(pipeline_name="P0").order_by("-started_at")
    failed, oldest = runs.filter(status="Failed").first() or runs[0], runs.reverse()[0]
    add("home")
    for key in RANGES:
        add("dashboard", query=f"range={key}")
    add("alerts")
    add("alerts", query="undelivered")
    add("new-alert-rule")
    add("alert-rule", factory.alert_rules.get().pk)
    add("lineage")
    filters = ["", "status=Failed", "status=Cancelled", "pipeline=P0", "pipeline=P0&status=Failed"]
    for query in [*filters, "status=Succeeded&debug=0", "q=columns", "q=nowhere"]:
        add("runs", query=query)
    add("runs", query=f"to={format_time(oldest.started_at)}&status=Succeeded", of="a month back")
    add("pipeline-runs", "P0")
    subjects = {"": failed}
    if factory.adf_version == 2:
        subjects[" of the loop"] = factory.runs.get(pipeline_name="Loop")
    for whose, run in subjects.items():
        for view in VIEWS:
            add("run", run.pk, query=f"view={view}", of=view + whose)
        add("run-card", run.pk, of=whose.strip())
        add("attempt", run.pk, run.attempts.order_by("position")[0].pk, of=whose.strip())

    if factory.adf_version == 1:
        timeline, page, one = "Out0", "dataset-slices", "slice"
        start = SliceRun.objects.get(run=failed).start
        add("slices")
        add("dataset-slices", "Out10", of="that waits")
        add("active-period", "P0")
    else:
        timeline, page, one = "T0", "trigger", "window"
        fired = TriggerRun.objects.get(runs=failed)
        start, loop = fired.window_start or fired.started_at, subjects[" of the loop"]
        inside = f"inside={loop.attempts.get(scope='').pk}"
        add("run", loop.pk, query=inside, of="inside the loop")
        add("run", loop.pk, query=f"{inside}&failed=1", of="inside the loop, failures")
        add("run", loop.pk, query="view=log&q=nowhere", of="log of the loop, searched")
        add("rerun", loop.pk, of="of the loop")
        add("pipeline-runs", "Loop", of="of the loop")
        add("runs", query="trigger=T0")
        add("run-now", "P0")
        add("triggers")
        add("event-keys")
        for query in ("", "status=Failed", "trigger=T0", "trigger=T0&status=Missed"):
            add("trigger-runs", query=query)
        add("trigger-run", fired.pk)
    for query in ("", "state=Failed", "state=Waiting", "zoom=all"):
        add(page, timeline, query=query)
    for zoom, shape in (("year", "%Y"), ("month", "%Y-%m"), ("day", "%Y-%m-%d")):
        add(page, timeline, query=f"zoom={start:{shape}}", of=f"a {zoom}")
    add(one, timeline, format_time(start))
    whole = "from=2000-01-01&to=2100-01-01&action=rerun-failed"
    add("change-range", timeline, query=whole, of="of all that failed")
    return pages


def routes_with_pages() -> set[str]:
    readable = (each for each in urlpatterns if "GET" in getattr(each.callback, "rules", {}))
    return {str(each.name) for each in readable} - NOT_PAGES
