"""The list of runs, and its export."""

import csv
import io
import json
from collections.abc import Iterable, Iterator

from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import render

from factories.definitions.resources import Kind
from factories.environments.stored import current_environment
from factories.models import Factory
from factories.versions import published_definitions
from runner.copy.messages import plain_message
from runner.history.listing import every_page, page_of_runs
from runner.history.runs import RunSummary, summarise
from runner.models import PipelineRun, Purpose
from runner.records import optional_time
from studio.monitoring.filters import KINDS, STATUSES, read_filters

PAGE_SIZE = 50
_COLUMNS = (
    *("Run ID", "Pipeline", "Status", "Start", "End", "Seconds", "Rows", "Kind", "Started by"),
    *("Window start", "Window end", "Parent run ID", "Group ID", "Latest", "Parameters", "Error"),
)
# Spreadsheets for East Asian languages take the full-width forms too.
_FORMULA_SIGNS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


def run_list(request: HttpRequest, factory: Factory) -> HttpResponse:
    asked, definitions = read_filters(request.GET, factory), published_definitions(factory)
    of_version_1 = (Purpose.SLICE, Purpose.ONE_TIME)
    context = {
        "factory": factory,
        "asked": asked,
        "statuses": STATUSES,
        "kinds": [each for each in KINDS if (each in of_version_1) == (factory.adf_version == 1)],
        "pipelines": [each.name for each in definitions.of_kind(Kind.PIPELINE)],
        "triggers": [each.name for each in definitions.of_kind(Kind.TRIGGER)],
    }
    if not asked.problems:
        page = page_of_runs(factory, current_environment(), asked.wanted, PAGE_SIZE, asked.before)
        context |= {"page": page, "summaries": summarise(page.runs)}
    return render(request, "monitoring/runs.html", context, status=400 if asked.problems else 200)


def export(request: HttpRequest, factory: Factory) -> HttpResponseBase:
    asked = read_filters(request.GET, factory)
    if asked.problems:
        return run_list(request, factory)
    return StreamingHttpResponse(
        _lines(every_page(factory, current_environment(), asked.wanted)),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": f'attachment; filename="{factory.name}-runs.csv"'},
    )


def _lines(pages: Iterable[list[PipelineRun]]) -> Iterator[str]:
    # Without the byte order mark, Excel would not read it as UTF-8.
    yield "\ufeff" + _csv([_COLUMNS])
    for runs in pages:
        yield _csv(map(_row, summarise(runs)))


def _csv(rows: Iterable[Iterable[object]]) -> str:
    # All text is quoted, or a spreadsheet that splits at semicolons would find a formula after one.
    csv.writer(text := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return text.getvalue()


def _row(summary: RunSummary) -> list[object]:
    run = summary.run
    return [
        *(run.pk, _as_text(run.pipeline_name), run.status),
        *(optional_time(run.started_at), optional_time(run.ended_at)),
        run.duration.total_seconds() if run.ended_at else None,
        *(summary.rows_copied, run.purpose, _as_text(run.invoked_by)),
        *(optional_time(run.window_start), optional_time(run.window_end)),
        *(run.parent_id, run.group_id, str(run.is_latest).lower()),
        json.dumps(run.parameters, ensure_ascii=False),
        _as_text(plain_message(run.message)),
    ]


def _as_text(text: str) -> str:
    is_risky = text.lstrip().startswith(_FORMULA_SIGNS) or text.startswith(("\t", "\r", "\n"))
    return f"'{text}" if is_risky else text
