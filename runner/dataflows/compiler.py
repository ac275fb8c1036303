"""Makes a DuckDB view of each step, in order. Rows move only when a step needs them."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from sqlglot import exp

from factories.definitions.errors import DefinitionError, did_you_mean
from factories.definitions.resources import Definitions, Kind, Reference
from runner.dataflows import sql
from runner.dataflows.arguments import given_terms
from runner.dataflows.casts import convert
from runner.dataflows.flow import Flow, read_flow
from runner.dataflows.scope import Cache, Parameter, Shared
from runner.dataflows.steps import MANY, TRANSFORMATIONS
from runner.dataflows.steps.rows import split
from runner.dataflows.streams import Field, Stream
from runner.dataflows.syntax import Step, Term, is_cache
from runner.dataflows.types import INTEGER
from runner.dataflows.usage import PATH_OPTIONS
from runner.dataflows.work import Work
from runner.errors import Failure
from runner.rows.repeats import first_repeat

DEEPEST_FLOWLET = 10
MOST_FLOWLETS = 200

_MAPPING = "mapColumn skipDuplicateMapInputs skipDuplicateMapOutputs"
_INPUTS = {"source": (0, 0), "input": (0, 0), "compose": (0, MANY)}
_INPUTS |= dict.fromkeys(("sink", "output", "split"), (1, 1))
_INPUTS |= {name: (least, most) for name, (_, least, most) in TRANSFORMATIONS.items()}


def parameters_of(
    flow: Flow, given: Mapping[str, Term], outer: Shared | None = None
) -> dict[str, Parameter]:
    declared = {each.name.casefold(): each for each in flow.parameters}
    found = {
        key: Parameter(each.type, next(iter(each.parts), None)) for key, each in declared.items()
    }
    for name, term in given.items():
        if name.casefold() not in declared:
            near = did_you_mean(name, (each.name for each in flow.parameters))
            raise term.at.error(f"'{flow.resource.name}' has no parameter '{name}'.{near}")
        found[name.casefold()] = Parameter(declared[name.casefold()].type, term, outer)
    return found


@dataclass(frozen=True)
class Output:
    """A sink's rows, under the names that it writes."""

    work: Work
    stream: Stream
    sources: frozenset[str]


@dataclass
class Compiler:
    flow: Flow
    shared: Shared
    definitions: Definitions
    read: Callable[[Work], Stream]
    """Gives a source's rows."""
    on_fault: Callable[[DefinitionError], None] | None = None
    """If set, a step's fault goes to it, and later steps go on with unknown columns."""
    given: Mapping[str, Stream] = field(default_factory=dict)
    """In a flowlet: the streams of its inputs."""
    callers: tuple[str, ...] = ()
    streams: dict[str, Stream] = field(default_factory=dict)
    """By `step` or `step@branch`, in lower case."""
    outputs: list[Output] = field(default_factory=list)
    _sources: dict[str, frozenset[str]] = field(default_factory=dict)

    def build(self, targets: list[Step]) -> None:
        steps = self.flow.leading_to(targets)
        readers = Counter(name.casefold() for step in steps for name in step.inputs)
        for step in steps:
            upstream = (self._sources[name.casefold()] for name in step.needs)
            own = frozenset([step.name] * (step.operation == "source"))
            self._sources[step.name.casefold()] = own.union(*upstream)
            try:
                made = self._compile(step)
            except (DefinitionError, Failure, RecursionError) as fault:
                made = self._instead(step, fault)
            for branch, stream in made.items():
                key = f"{step.name}@{branch}".rstrip("@").casefold()
                names = {key, step.name.casefold()}
                fields = tuple(replace(each, passed=each.passed | names) for each in stream.fields)
                stream = replace(stream, fields=fields)
                is_shared = readers[key] > 1 or self.shared.is_check
                self.streams[key] = (
                    stream.kept(self.shared.database, step.at) if is_shared else stream
                )

    def _instead(self, step: Step, fault: Exception) -> dict[str, Stream]:
        if isinstance(fault, RecursionError):
            fault = step.at.too_long()
        if not self.on_fault:
            raise fault from None
        if isinstance(fault, Failure):
            fault = step.at.error(fault.message.partition(": ")[2])
        assert isinstance(fault, DefinitionError)
        self.on_fault(fault)
        unknown = empty_stream(Work(self.flow, step, (), self.shared), [], is_open=True)
        if is_cache(step):
            self.shared.caches[step.name.casefold()] = Cache(unknown, ())
        return dict.fromkeys(step.branches or [""], unknown)

    def _input(self, step: Step, name: str) -> Stream:
        if found := self.streams.get(name.casefold()):
            return found
        before = self.flow.step(name)
        choices = " or ".join(
            [f"{before.name}@{each}" for each in before.branches] or [before.name]
        )
        raise step.at.error(f"There is no stream '{name}'. Write {choices}.")

    def _compile(self, step: Step) -> dict[str, Stream]:
        if step.operation not in _INPUTS:
            near = did_you_mean(step.operation, _INPUTS).strip()
            raise step.at.lacks(f"the data flow transformation '{step.operation}'", near)
        least, most = _INPUTS[step.operation]
        if not least <= len(step.inputs) <= most:
            count = least if len(step.inputs) < least else most
            raise step.at.error(
                f"A {step.operation} step takes {count} streams, not {len(step.inputs)}."
            )
        work = Work(self.flow, step, tuple(self._input(step, n) for n in step.inputs), self.shared)
        match step.operation:
            case "split":
                return split(work)
            case "compose":
                return self._flowlet(work)
            case "source":
                return {"": self.read(work)}
            case "input":
                return {"": self._entered(work)}
            case "output":
                work.allow(f"{_MAPPING} allowSchemaDrift")
                return {"": work.mapped(work.scope()).saved(work.database, work.at)}
            case "sink":
                return {"": self._sink(work)}
        return {"": TRANSFORMATIONS[step.operation][0](work)}

    def _sink(self, work: Work) -> Stream:
        stream = work.mapped(work.scope())
        listed = {each.name.casefold() for each in work.declared("input")}
        known = listed or {each.name.casefold() for each in stream.fields if not each.is_drifted}
        if known and not work.flag("allowSchemaDrift", True):
            fields = tuple(each for each in stream.fields if each.name.casefold() in known)
            if left_out := ", ".join(
                f.name for f in stream.fields if f.name.casefold() not in known
            ):
                work.shared.warn(work.at, f"It allows no drift, so it does not write {left_out}.")
            stream = replace(stream, fields=fields)
        for name in filter(None, map(work.text, PATH_OPTIONS)):
            # It names the file and is not written, so it need not be mapped.
            if not stream.named(name):
                stream = stream.with_fields(work.stream.named(name)[:1])
        names = [each.name.casefold() for each in stream.fields]
        if twice := first_repeat(names):
            raise work.at.error(
                f"Several columns are named '{stream.fields[twice].name}'. Map one, or set "
                "skipDuplicateMapOutputs: true to keep the first."
            )
        if work.flag("validateSchema") and not stream.is_open and (missing := listed - set(names)):
            raise work.at.error(f"Nothing is written to {', '.join(sorted(missing))}.")
        stream = stream.saved(work.database, work.at, keep=is_cache(work.step))
        if is_cache(work.step):
            at, scope = work.place_of("keys"), work.scope(stream)
            keys = tuple(scope.field(Term("column", at, name)) for name in work.texts("keys"))
            self.shared.caches[work.step.name.casefold()] = Cache(stream, keys)
        self.outputs.append(Output(work, stream, self._sources[work.step.name.casefold()]))
        return stream

    def _entered(self, work: Work) -> Stream:
        work.allow("output order allowSchemaDrift")
        declared, allows_drift = work.declared(), work.flag("allowSchemaDrift", True)
        if (stream := self.given.get(work.step.name)) is None:
            if not self.shared.is_check:
                raise work.at.error("A flowlet runs only as a step of a data flow.")
            return empty_stream(work, declared, is_open=allows_drift)
        fields, scope = [], work.scope(stream)
        for each in declared:
            value = convert(scope.value(replace(each, kind="column")), each.type, each.at)
            fields.append(Field.new(each.name, value, work.step.name))
        names = {each.name.casefold() for each in declared}
        drifted = [
            replace(f, is_drifted=True) for f in stream.fields if f.name.casefold() not in names
        ]
        stream = replace(stream, fields=tuple(fields + drifted * allows_drift))
        return stream.saved(work.database, work.at)

    def _flowlet(self, work: Work) -> dict[str, Stream]:
        work.allow(f"{_MAPPING} mapParameter composition")
        named = self.flow.listed(work.step).get("flowlet")
        name = Reference(Kind.DATA_FLOW, named).name if named.present else work.text("composition")
        if (resource := self.definitions.find(Kind.DATA_FLOW, name)) is None:
            raise work.at.error(f"There is no flowlet named '{name}'.")
        callers = (*self.callers, self.flow.resource.key)
        if resource.key in callers:
            raise work.at.error(f"The flowlet '{name}' contains itself.")
        self.shared.flowlets.append(resource.key)
        if len(callers) > DEEPEST_FLOWLET or len(self.shared.flowlets) > MOST_FLOWLETS:
            raise work.at.lacks(
                f"flowlets that nest over {DEEPEST_FLOWLET} deep or are used over "
                f"{MOST_FLOWLETS} times"
            )
        inner = read_flow(resource)
        entries = sorted(
            inner.doing("input"),
            key=lambda step: Work(inner, step, (), self.shared).option("order", INTEGER, 0),
        )
        if len(entries) != len(work.inputs):
            raise work.at.error(f"'{name}' takes {len(entries)} streams, not {len(work.inputs)}.")
        mappings, given = work.step.clauses("mapColumn"), {}
        for at, (entry, stream) in enumerate(zip(entries, work.inputs, strict=True)):
            mapped = work.mapped(work.scope(stream), mappings[at]) if mappings[at:] else stream
            for column in entry.inside("output"):
                if not (mapped.is_open or mapped.named(column.name)):
                    raise work.at.error(f"'{name}' takes '{column.name}', which is not mapped.")
            given[entry.name] = mapped.saved(work.database, work.at)
        values = given_terms(named.get("parameters"))
        values |= dict(_assigned(work.step.inside("mapParameter")))
        if any(each.value for each in named.get("datasetParameters").members().values()):
            raise work.at.lacks("values for the parameters of a flowlet's datasets")
        shared = replace(
            self.shared, parameters=parameters_of(inner, values, self.shared), caches={}
        )
        compiler = Compiler(inner, shared, self.definitions, self.read, None, given, callers)
        exits = inner.doing("output")
        compiler.build(exits + inner.doing("sink"))
        key = work.step.name.casefold()
        self.outputs += [
            replace(o, sources=o.sources | self._sources[key]) for o in compiler.outputs
        ]
        self._sources[key] = self._sources[key].union(*compiler._sources.values())
        made = {}
        for branch in work.step.branches or [""]:
            own = next((e for e in exits if branch.casefold() in ("", e.name.casefold())), None)
            if own:
                made[branch] = compiler.streams[own.name.casefold()]
            elif branch:
                raise work.at.error(f"'{name}' has no output named '{branch}'.")
        return made


def _assigned(terms: list[Term]) -> Iterator[tuple[str, Term]]:
    for term in terms:
        if term.kind != "assignment":
            raise term.at.error("Expected `parameter = value`.")
        yield term.parts[0].name, term.parts[1]


def empty_stream(work: Work, declared: list[Term], *, is_open: bool) -> Stream:
    """A stream of no rows, for checking a flow without its data."""
    fields = tuple(
        Field.new(each.name, sql.null(each.type.plain()), work.step.name) for each in declared
    )
    nothing = exp.Select().where(exp.false())
    return Stream("", fields, is_open=is_open).saved(work.database, work.at, nothing, keep=True)
