"""What a trigger passes to its pipelines, and what of an event is secret."""

from collections.abc import Iterator
from contextlib import suppress

from factories.definitions.errors import DefinitionError
from factories.definitions.masking import secret_values
from factories.definitions.node import Json, JsonObject
from factories.definitions.resources import Definitions, Kind, Resource
from factories.definitions.views import Target, Trigger
from factories.expressions.binding import Scope, evaluate
from factories.expressions.context import StaticContext
from factories.expressions.values import find_key
from runner.catalog import CATALOG
from runner.engine.reading import trigger_values
from runner.engine.secrecy import texts_in
from runner.models import TriggerRun


def parameters_for(target: Target, fired: TriggerRun) -> dict[str, Json]:
    scope = _scope(fired)
    return {name: evaluate(node, scope) for name, node in target.parameters.members().items()}


def secrets_of_event(definitions: Definitions, trigger: Resource, fired: TriggerRun) -> set[str]:
    """What has a secret's shape, and what goes into a secure parameter, whole or as a part."""
    event = (fired.whole_body or {}).get("event")
    if not isinstance(event, dict):
        return set()
    data = event.get(find_key(event, "data") or "data")
    secure = list(_secure_texts(definitions, trigger, fired))
    parts = {text for text in texts_in(data) if any(text in each for each in secure)}
    return {*secure, *parts, *_by_shape({"event": event, "parameters": data})}


def _secure_texts(definitions: Definitions, trigger: Resource, fired: TriggerRun) -> Iterator[str]:
    """Each by itself, since an event is recorded even if another parameter fails."""
    scope = _scope(fired)
    with suppress(DefinitionError):
        for target in Trigger.of(trigger).targets:
            declared = definitions.follow(target.pipeline).properties.get("parameters")
            for name, node in target.parameters.members().items():
                with suppress(DefinitionError):
                    value = evaluate(node, scope)
                    if declared.get(name).is_a("SecureString"):
                        yield from texts_in(value)
                    yield from _by_shape({"parameters": {name: value}})


def _by_shape(document: JsonObject) -> set[str]:
    return secret_values(Resource(Kind.PIPELINE, "", document), CATALOG)


def _scope(fired: TriggerRun) -> Scope:
    values: JsonObject = {"trigger": trigger_values(fired)}
    if fired.body is not None:
        values["triggerBody"] = fired.whole_body
    return Scope(2, context=StaticContext(values))
