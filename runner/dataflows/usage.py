"""What the later steps do with a source: which columns they reach, and whether its errors."""

from runner.copy.mapping import fold
from runner.dataflows.syntax import Step, Term
from runner.dataflows.work import PATTERNS, Work

PATH_OPTIONS = ("rowUrlColumn", "rowFolderUrlColumn")
"""Of a sink. Each names a column in text."""
_LATE_BINDING = ("byName", "byNames", "byPosition", "byPath", "columns", "expr")
_BY_NAME_ONLY = {"derive", "filter", "sort", "split", "alterRow", "keyGenerate", "rank", "window"}
_BY_NAME_ONLY |= {"join", "lookup", "exists", "cast", "assert", "parse", "stringify"}
_ENDS_MARKS = ("sink", "output", "compose", "aggregate", "pivot")


def used_columns(source: Work) -> set[str] | None:
    """Their names in lower case, or None if it may be any. A file need not give the others."""
    if any(each.outer for each in source.shared.parameters.values()):
        return None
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
    if any(each.calls(*PATTERNS, *_LATE_BINDING) or _names_a_path(each) for each in terms):
        return None
    return {fold(each.name) for each in terms}


def _names_a_path(term: Term) -> bool:
    return term.kind == "option" and term.name.casefold() in map(str.casefold, PATH_OPTIONS)


def _lists_its_columns(step: Step) -> bool:
    is_mapped = step.operation in ("select", "sink", "foldDown") and step.inside("mapColumn")
    return bool(is_mapped) or step.operation in ("aggregate", "pivot")


def handles_errors(source: Work) -> bool:
    """Whether `isError()` sees each of its rows before a sink takes it or a step drops its mark."""
    is_tested, pending, seen = False, [source.step.name.casefold()], set[str]()
    while pending:
        name = pending.pop()
        for step in source.flow.steps.values():
            inputs = [each.partition("@")[0].casefold() for each in step.inputs]
            if name not in inputs:
                continue
            if step.operation in ("exists", "assert") and name in inputs[1:]:
                return False
            if any(each.calls("isError") for each in step.terms()):
                is_tested = True
            elif step.operation in _ENDS_MARKS:
                return False
            elif step.name not in seen:
                seen.add(step.name)
                pending.append(step.name.casefold())
    return is_tested
