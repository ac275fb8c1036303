"""What the dialogs share: asking for values first, and showing a fault in place of a result."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from factories.definitions.errors import DefinitionError
from factories.definitions.json_text import JsonSyntaxError
from factories.models import Factory
from runner.browsing.opening import looking, safe_to_show
from runner.browsing.samples import MAY_WRITE, Sample, sample_of
from runner.browsing.schemas import without_structure
from runner.copy.datasets.base import resolve
from runner.copy.sides import Role
from runner.errors import Failure
from studio.access.audit import audit
from studio.access.rules import View
from studio.authoring.data.subjects import Question, Subject
from studio.authoring.desk import posted_document
from studio.authoring.document import OpenDocument


class _NeedsValues(Exception):
    pass


@dataclass
class Dialog:
    request: HttpRequest
    document: OpenDocument
    shown: dict[str, Any]
    questions: dict[str, Question] = field(default_factory=dict)

    def subject(self, role: Role = "source") -> Subject:
        return Subject(self.document, self.request.POST.dict(), role)

    def ask(
        self, key: str, label: str, hint: str, offered: str, is_secure: bool = False
    ) -> Question:
        question = Question.answered(self.request.POST.dict(), key, label, hint, offered, is_secure)
        self.questions[key] = question
        return question

    def ask_about(self, *subjects: Subject) -> None:
        """Ends the view if the person has yet to see the questions."""
        self.questions = {each.key: each for subject in subjects for each in subject.questions}
        if self.questions and "has_values" not in self.request.POST:
            raise _NeedsValues

    def sample(self, subject: Subject, *, heeds_structure: bool = True) -> Sample:
        connector, may_write = subject.connector, "may_write" in self.request.POST
        self.shown["warnings"] = connector.warnings
        with safe_to_show(connector):
            dataset, source = subject.dataset(), subject.source()
            data = resolve(
                dataset if heeds_structure else without_structure(dataset), self.document.catalog
            )
            if may_write:
                subject_name = f"the source of {self.document.shown.root.place}"
                audit(
                    self.request, self.document.draft.factory, "ran, to preview it,", subject_name
                )
            if source.runs_sql:
                self.shown["sql"] = connector.without_secrets(
                    source.procedure or source.query or ""
                )
        with looking(connector, dataset.linked_service) as store:
            return sample_of(data, store, connector, source, may_write=may_write)


def dialog(template: str) -> Callable[[Callable[[Dialog], None]], View]:
    def decorate(fill: Callable[[Dialog], None]) -> View:
        @wraps(fill)
        def respond(request: HttpRequest, factory: Factory) -> HttpResponse:
            shown: dict[str, Any] = {"factory": factory}
            opened = None
            try:
                opened = Dialog(request, posted_document(request, factory), shown)
                fill(opened)
            except _NeedsValues:
                shown["needs_values"] = True
            except (DefinitionError, JsonSyntaxError) as error:
                shown["failure"] = str(error)
            except Failure as failure:
                shown["consent" if failure.code == MAY_WRITE else "failure"] = failure.message
            shown["questions"] = list(opened.questions.values()) if opened else []
            return render(request, f"authoring/data/{template}.html", shown)

        return respond

    return decorate
