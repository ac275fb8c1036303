"""Which of a source's columns a flow can reach. A columnar file need not give the others."""

from runner.copy.mapping import fold
from runner.dataflows.syntax import Step
from runner.dataflows.work import PATTERNS, Work

_LATE_BINDING = ("byName", "byNames", "byPosition", "byPath", "columns", "expr")
_BY_NAME_ONLY = {"derive", "filter", "sort", "split", "alterRow", "keyGenerate", "rank", "window"}
_BY_NAME_ONLY |= {"join", "lookup", "exists", "cast", "assert", "parse", "stringify"}


def used_columns(source: Work) -> set[str] | None:
    """Their names in lower case, or None if it may be any."""
    values = (each.term for each in source.shared.parameters.values() if each.term)
    terms = [term for value in values for term in value.walk()]
    seen, pending = set[str](), [source.step]
    while pending:
        name = pending.pop().name.casefold()
        for step in source.flow.steps.values():
            if step.name not in seen and name in map(str.casefold, step.needs):
                seen.add(step.name)
                terms += step.terms()
                if step.operation in _BY_NAME_ONLY:
                    pending.append(step)
                elif not _lists_its_columns(step):
                    return None
    if any(each.calls(*PATTERNS, *_LATE_BINDING) for each in terms):
        return None
    return {fold(each.name) for each in terms}


def _lists_its_columns(step: Step) -> bool:
    is_mapped = step.operation in ("select", "sink", "foldDown") and step.inside("mapColumn")
    return bool(is_mapped) or step.operation in ("aggregate", "pivot")
