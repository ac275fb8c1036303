"""Editing a draft as a person does: by its masked text."""

import json

from factories.definitions.json_edits import rewrite
from factories.definitions.json_text import parse_document
from factories.publishing import publish


def change(draft, key, edit, origins=None):
    stored = draft.definitions().get(key)
    document = parse_document(draft.text(stored))
    edit(document)
    text, tag = rewrite(draft.text(stored), document), draft.tag(stored)
    return draft.save_edit(stored.kind, text, opened_as=stored.name, tag=tag, origins=origins or {})


def rename(draft, key, name):
    return change(draft, key, lambda document: document.update(name=name))


def describe(draft, key, words):
    return change(draft, key, lambda document: document["properties"].update(description=words))


def release(draft, environment="local"):
    return publish(draft, author="author", environment=environment)


def contents(resources):
    return {each.key: json.dumps(each.document) for each in resources}
