"""Prints docs/reference.md from the type declarations. `make reference` runs it."""

import json
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from factories.catalog import ROLES
from factories.definitions.fields import Field, Settings
from factories.definitions.policies import RunLimits, RunPolicy, SlicePolicy
from factories.definitions.slicing import ScheduledPipeline, SlicedDataset, SliceInput
from factories.definitions.times import format_time, format_timespan
from runner.catalog import CATALOG
from runner.stores.base import StoreType

INTRODUCTION = """# Reference

Every type that Headrace runs, with the keys of its `typeProperties`. `make reference` writes this
page from the declarations in the code.

Keys and type names ignore case. A **refused** key would change the result and is not implemented:
Validate names it, and a run that reaches it fails. A key with **no effect** cannot change the
result here.

A store's evidence is the best that its code has run against: a **real server**, someone else's
**emulator**, a **protocol mock** that we built for its real driver, or the **driver only**, with
nothing to answer it.
"""

SCHEDULING = {
    "A version 2 pipeline's `properties`": RunLimits,
    "A version 2 activity's `policy`": RunPolicy,
    "A version 1 activity's `policy`": SlicePolicy,
    "An item of a version 1 activity's `inputs`": SliceInput,
    "A version 1 dataset's `properties`": SlicedDataset,
    "A version 1 pipeline's `properties`": ScheduledPipeline,
}


def reference() -> str:
    parts = [INTRODUCTION]
    for role, noun in ROLES.items():
        parts.append(f"## {noun.capitalize()} types\n")
        for declaration in CATALOG.describing(role):
            if declaration.templates:
                names = ", ".join(f"`{name}`" for name in declaration.names)
                parts.append(f"### {declaration.label}\n\n{declaration.help} Types: {names}.\n")
                if isinstance(declaration, StoreType):
                    parts.append(_standing(declaration))
                parts.extend(_describe(declaration.settings))
    parts.append("## Policies and schedules\n")
    for title, settings in SCHEDULING.items():
        parts += [f"### {title}\n", *_describe(settings)]
    return "\n".join(parts)


def _standing(store: StoreType[Any]) -> str:
    install = f" Its driver comes with `{store.driver.install_command}`." if store.driver else ""
    return f"Evidence: **{store.evidence}**. {store.tried_on}{install}\n"


def _describe(settings: type[Settings]) -> Iterator[str]:
    fields = list(_flattened(settings, ""))
    rows = [
        f"| `{path}` | {field.kind} | {_default(field)} | {_meaning(field)} |\n"
        for path, field in fields
        if field.support == "honoured"
    ]
    if rows:
        yield "| Key | Kind | Default | Meaning |\n|---|---|---|---|\n" + "".join(rows)
    for support in ("refused", "no effect"):
        if paths := [f"`{path}`" for path, field in fields if field.support == support]:
            yield f"{support.capitalize()}: {', '.join(paths)}.\n"


def _flattened(settings: type[Settings], prefix: str) -> Iterator[tuple[str, Field[Any]]]:
    for field in settings.fields():
        if field.inner:
            step = "[]." if field.kind == "list" else "."
            yield from _flattened(field.inner, prefix + field.name + step)
        else:
            yield prefix + field.name, field


def _default(field: Field[Any]) -> str:
    value = field.fallback
    if field.required:
        return "" if field.kind == "any" else "required"
    if isinstance(value, timedelta):
        return f"`{format_timespan(value)}`"
    if isinstance(value, datetime):
        return f"`{format_time(value)}`"
    # Some defaults are read into objects of their own. Their help says what they are.
    return f"`{json.dumps(value)}`" if isinstance(value, str | int) else ""


def _meaning(field: Field[Any]) -> str:
    sentences = [field.help.replace("|", "\\|")]
    if field.choices:
        sentences.append(f"One of {', '.join(field.choices)}.")
    if field.older_names:
        sentences.append(f"Also written {', '.join(f'`{name}`' for name in field.older_names)}.")
    if field.is_secret:
        sentences.append("Secret.")
    return " ".join(sentences)


if __name__ == "__main__":
    print(reference(), end="")
