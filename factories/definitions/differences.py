"""How two texts, or two states of a resource, differ. `frame/difference.html` shows it."""

from difflib import SequenceMatcher

from factories.catalog import Catalog
from factories.definitions.json_text import dump_document
from factories.definitions.masking import mask, secret_values
from factories.definitions.resources import Resource

CONTEXT_LINES = 3

Stretches = list[list[tuple[str, str]]]
"""Runs of neighbouring lines, each `kept`, `removed` or `added`."""


def stretches_between(old_text: str, new_text: str) -> Stretches:
    old, new = (
        text.removesuffix("\n").split("\n") if text else [] for text in (old_text, new_text)
    )
    # A comma that only makes way for a new last line is no change to read.
    bare_old, bare_new = ([line.rstrip(",") for line in side] for side in (old, new))
    matcher = SequenceMatcher(None, bare_old, bare_new)
    stretches = []
    for group in matcher.get_grouped_opcodes(CONTEXT_LINES):
        lines = []
        for operation, old_start, old_stop, new_start, new_stop in group:
            is_kept = operation == "equal"
            lines += [("kept" if is_kept else "removed", t) for t in old[old_start:old_stop]]
            lines += [] if is_kept else [("added", text) for text in new[new_start:new_stop]]
        stretches.append(lines)
    return stretches


def masked_text(resource: Resource | None, catalog: Catalog) -> str:
    return dump_document(mask(resource, catalog).document, indent=2) if resource else ""


def masked_stretches(old: Resource | None, new: Resource | None, catalog: Catalog) -> Stretches:
    """There are none if only a secret changed."""
    return stretches_between(masked_text(old, catalog), masked_text(new, catalog))


def secrets_differ(old: Resource | None, new: Resource | None, catalog: Catalog) -> bool:
    return bool(old and new and secret_values(old, catalog) != secret_values(new, catalog))
