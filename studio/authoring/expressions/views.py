"""The builder's dialog, and what it asks while someone types."""

import json
from dataclasses import asdict

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from factories.definitions.editing import node_at
from factories.definitions.errors import DefinitionError, Place
from factories.definitions.json_text import JsonSyntaxError, dump_document, parse_value
from factories.definitions.node import Json, Node
from factories.definitions.times import format_time
from factories.expressions import slice_language
from factories.expressions.errors import ExpressionError
from factories.expressions.evaluation import evaluate_text
from factories.expressions.values import kind_of
from factories.models import Factory
from studio.authoring.desk import posted_document
from studio.authoring.document import path_of
from studio.authoring.editor import in_javascript_units
from studio.authoring.expressions.samples import NoSample, Samples, sample_window
from studio.authoring.expressions.suggestions import complete, groups_of
from studio.authoring.forms.parts import op

MOST_CHARACTERS = 4000


def _samples(request: HttpRequest, factory: Factory) -> Samples:
    try:
        path = path_of(Node(parse_value(request.POST.get("path", "")), Place("The path")))
        return Samples(posted_document(request, factory), path)
    except (JsonSyntaxError, DefinitionError):
        raise Http404 from None


def builder(request: HttpRequest, factory: Factory) -> HttpResponse:
    samples = _samples(request, factory)
    try:
        node = node_at(samples.document.shown.root, samples.path)
    except DefinitionError:
        raise Http404 from None
    if isinstance(node.value, dict) and (node.is_a("Expression") or node.is_a("SecureString")):
        node = node.get("value")
    context = {
        "factory": factory,
        "path": json.dumps(samples.path),
        "text": node.value if isinstance(node.value, str) else "",
        "op": op("set", samples.path, as_="text"),
        "groups": groups_of(samples).items(),
        "mark": "$$" if samples.document.adf_version == 1 else "@",
        "run": samples.run,
    }
    return render(request, "authoring/expression.html", context)


def value(request: HttpRequest, factory: Factory) -> HttpResponse:
    samples, text = _samples(request, factory), _expression(request)
    try:
        result = _evaluate(samples, text)
    except NoSample as lack:
        return JsonResponse({"note": str(lack)})
    except ExpressionError as error:
        at = in_javascript_units(text[: error.position or 0])
        return JsonResponse({"error": str(error), "at": at})
    except DefinitionError as error:
        return JsonResponse({"error": error.message, "at": 0})
    except ValueError as error:
        return JsonResponse({"error": str(error), "at": 0})
    shown = result if isinstance(result, str) else dump_document(result, indent=2).rstrip()
    cut = "…" * (len(shown) > MOST_CHARACTERS)
    return JsonResponse({"value": shown[:MOST_CHARACTERS] + cut, "kind": kind_of(result)})


def completions(request: HttpRequest, factory: Factory) -> HttpResponse:
    before = _expression(request)
    start, found = complete(_samples(request, factory), before)
    options = [asdict(each) for each in found]
    return JsonResponse({"from": in_javascript_units(before[:start]), "options": options})


def _expression(request: HttpRequest) -> str:
    return request.POST.get("expression", "").replace("\r\n", "\n")


def _evaluate(samples: Samples, text: str) -> Json:
    if samples.document.adf_version == 2:
        return evaluate_text(text, samples)
    result = slice_language.evaluate(text, sample_window()) if text.startswith("$$") else text
    return result if isinstance(result, str | int) else format_time(result)
