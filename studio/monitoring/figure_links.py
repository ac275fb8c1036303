"""From a figure to the list of exactly the runs that it counts."""

from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from urllib.parse import urlencode

from django.urls import reverse

from factories.calendars.windows import Window
from factories.definitions.times import format_time
from factories.models import Factory
from runner.engine.decide import Status


@dataclass(frozen=True)
class RunLinks:
    factory: Factory
    start: datetime
    pipeline: str = ""

    def of_pipeline(self, name: str) -> "RunLinks":
        return replace(self, pipeline=name)

    def to(self, status: str = "", window: Window | None = None) -> str:
        times = {"from": format_time(window.start if window else self.start)}
        return self._listing(status, **times, to=format_time(window.end) if window else "")

    @property
    def all(self) -> str:
        return self.to()

    @property
    def succeeded(self) -> str:
        return self.to(Status.SUCCEEDED)

    @property
    def failed(self) -> str:
        return self.to(Status.FAILED)

    @property
    def cancelled(self) -> str:
        return self.to(Status.CANCELLED)

    @property
    def in_progress(self) -> str:
        return self._listing(Status.IN_PROGRESS)

    @property
    def queued(self) -> str:
        return self._listing(Status.QUEUED)

    def _listing(self, status: str, **times: str) -> str:
        debug = "0" if self.factory.adf_version == 2 else ""
        query = {"status": status, "pipeline": self.pipeline, **times, "debug": debug}
        return f"{self._path}?{urlencode({k: v for k, v in query.items() if v}, safe=':')}"

    @cached_property
    def _path(self) -> str:
        return reverse("runs", args=[self.factory.name])
