"""Calling stored procedures and dynamic SQL: their frames, arguments and outputs."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import partial

from sqlglot import exp

from runner.tsql import grammar, modules, objects, procedures, statements
from runner.tsql.casts import as_text
from runner.tsql.catalog import Level
from runner.tsql.duck import Result
from runner.tsql.errors import SqlError, wrong
from runner.tsql.frames import Frame, evaluate, held
from runner.tsql.rehearsal import Rehearsal
from runner.tsql.steps import Steps, placing_faults
from runner.tsql.types import INT, Family


class Calls(Steps, ABC):
    @abstractmethod
    def _until_return(self, batch: statements.Batch, frame: Frame) -> Iterator[Result]: ...

    def _text(self, node: exp.Expr, frame: Frame) -> str:
        return str(evaluate(self._cursor, as_text(self._value(node, frame))) or "")

    def _execute(self, statement: statements.Execute, caller: Frame) -> Iterator[Result]:
        written = statement.name
        name = (
            written
            if isinstance(written, tuple)
            else objects.name_parts(self._text(written, caller))
        )
        find = partial(procedures.find, self._catalog, name)
        stored = yield from self._patiently(find, statement.line, caller)
        frame = self._called_from(statement, caller)
        frame.procedure, frame.procedure_id = str(stored), objects.number(stored.key)
        if caller.procedure is None or name is not written:
            Rehearsal(self._catalog, frame.call_line).procedure(stored)
        procedure = modules.read(grammar.parse_procedure, stored.text)
        yield from self._call(stored.name, procedure, statement, caller, frame)

    def _execute_text(self, statement: statements.ExecuteText, caller: Frame) -> Iterator[Result]:
        """It is read by the same grammar, and runs behind the same guards, as any other."""
        for node in filter(None, (*statement.parts, statement.signature)):
            kind = self._value(node, caller).type
            if statement.needs_unicode and not kind.is_unicode and kind.family is not Family.NULL:
                raise wrong(
                    214, "Procedure expects parameter '@statement' of type 'ntext/nchar/nvarchar'."
                )
        text = "".join(self._text(part, caller) for part in statement.parts)
        signature = self._text(statement.signature, caller) if statement.signature else ""
        frame = self._called_from(statement, caller)
        frame.caller = caller.place(statement.line)[1]
        with placing_faults(1, frame):
            procedure = modules.read(grammar.parse_dynamic, text, signature)
        yield from self._call("sp_executesql", procedure, statement, caller, frame)

    def _called_from(self, statement: statements.Statement, caller: Frame) -> Frame:
        if caller.depth == modules.MOST_NESTED:
            raise modules.too_deep()
        line, _ = caller.place(statement.line)
        return Frame(self._counters, depth=caller.depth + 1, call_line=line)

    def _call(
        self,
        name: str,
        procedure: statements.Procedure,
        statement: statements.Execute | statements.ExecuteText,
        caller: Frame,
        frame: Frame,
    ) -> Iterator[Result]:
        pairs = procedures.matched(name, procedure.parameters, statement.arguments)
        frame.declare(procedure.body.variables)
        level = Level()
        for parameter, argument in pairs:
            self._pass(parameter, argument, caller, frame, level)
        options, open_before = self._options, len(self._counters.transactions)
        self._catalog.levels.append(level)
        try:
            yield from self._patiently(
                partial(self._declare_tables, procedure.body, level), 1, frame
            )
            yield from self._until_return(procedure.body, frame)
        except SqlError as error:
            error.aborts |= self._options.xact_abort
            raise
        finally:
            self._options = options
            self._catalog.levels.pop()
        self._catalog.clear(level)
        if (open_after := len(self._counters.transactions)) != open_before:
            message = (
                "Transaction count after EXECUTE indicates a mismatching number of BEGIN and "
                f"COMMIT statements. Previous count = {open_before}, current count = {open_after}."
            )
            self._signal(wrong(266, message), statement, caller)
        for parameter, argument in pairs:
            if argument.output:
                caller.assign(self._cursor, argument.output, frame.read(parameter.name))
        if statement.status:
            caller.assign(self._cursor, statement.status, held(frame.status, INT))

    def _pass(
        self,
        parameter: statements.ProcedureParameter,
        argument: statements.Argument,
        caller: Frame,
        frame: Frame,
        level: Level,
    ) -> None:
        if parameter.table_type and argument.value:
            given = self._catalog.levels[-1].variables.get(argument.value.name.lower())
            table = self._catalog.by_key(given) if given else None
            wanted = self._catalog.module(parameter.table_type, is_type=True)
            if not (table and wanted and table.type_key == wanted.key):
                raise SqlError(
                    f"Operand type clash: {parameter.name} takes a variable of the type "
                    f"{'.'.join(parameter.table_type)}."
                )
            level.variables[parameter.name.lower()] = table.key
        elif not parameter.table_type:
            value = self._value(argument.value or parameter.default or exp.Null(), caller)
            try:
                frame.assign(self._cursor, parameter.name, value)
            except SqlError as error:
                owner = frame.procedure or "sp_executesql"
                error.message = f"For the parameter {parameter.name} of {owner}: {error.message}"
                error.number = 8114
                raise
