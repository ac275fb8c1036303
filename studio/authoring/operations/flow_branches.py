"""Edits to the branches of the chosen split. A last name with no condition takes the other rows."""

from factories.definitions.editing import free_name
from factories.definitions.node import Node
from runner.dataflows.syntax import Term
from studio.authoring.document import OpenDocument
from studio.authoring.flows.editing import chosen_statement, readable, require_name, typed
from studio.authoring.flows.kinds import BRANCHES
from studio.authoring.flows.mentions import renamed_stream
from studio.authoring.flows.script import Splice
from studio.authoring.flows.statements import Statement
from studio.authoring.operations.base import operation


def _split(document: OpenDocument) -> tuple[Statement, list[Term], list[str]]:
    statement = chosen_statement(document)
    script = readable(statement.script)
    if statement.step.operation != "split":
        raise script.node.error("Choose a split first.")
    terms, names = statement.terms(BRANCHES), list(statement.step.branches)
    while len(names) < len(terms):
        names.append(free_name("branch", names))
    return statement, terms, names


def _named(statement: Statement, names: list[str]) -> Splice:
    step = statement.step
    return (statement.script.name_span(step)[1], step.end), f"@({', '.join(names)})"


def _require_unread(statement: Statement, branch: str) -> None:
    script, stream = statement.script, f"{statement.step.name}@{branch}"
    readers = [s.name for s in script.steps if stream.casefold() in map(str.casefold, s.inputs)]
    if readers:
        message = f"'{branch}' is read by {', '.join(readers)}. Change or remove that first."
        raise script.node.error(message)


@operation("add-branch")
def add_branch(document: OpenDocument, request: Node) -> None:
    statement, terms, names = _split(document)
    names.insert(len(terms), free_name("branch", names))
    # It takes no row from the others until it has its condition.
    statement.script.splice(statement.with_row(BRANCHES, "false()"), _named(statement, names))


@operation("remove-branch")
def remove_branch(document: OpenDocument, request: Node) -> None:
    statement, terms, names = _split(document)
    if not 0 <= (index := request.get("index").integer()) < len(terms):
        raise request.error("That branch is no longer there.")
    if len(terms) == 1:
        raise request.error("A split needs one condition at least.")
    _require_unread(statement, names.pop(index))
    statement.script.splice(statement.without_row(BRANCHES, terms[index]), _named(statement, names))


@operation("name-branch")
def name_branch(document: OpenDocument, request: Node) -> None:
    statement, terms, names = _split(document)
    script, step = statement.script, statement.step
    index, name = request.get("index").integer(), typed(request).strip()
    if not 0 <= index <= len(terms):
        raise request.error("That branch is no longer there.")
    old = names.pop(index) if index < len(names) else ""
    if name == old:
        return
    if not name and index == len(terms):
        _require_unread(statement, old)
        script.splice(_named(statement, names))
        return
    require_name(script, name, "branch")
    if name.casefold() in map(str.casefold, names):
        raise request.error(f"There is already a branch named '{name}'.")
    names.insert(index, name)
    uses = renamed_stream(script, f"{step.name}@{old}", f"{step.name}@{name}") if old else ()
    script.splice(_named(statement, names), *uses)
