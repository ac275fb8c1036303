"""Preview data at a step of a data flow, as it stands in the editor. Nothing is written."""

from factories.definitions.connection_strings import MASK
from factories.definitions.json_text import dump_document
from factories.definitions.node import JsonObject
from factories.definitions.resources import Kind
from factories.environments.stored import current_environment
from runner.browsing.opening import in_time, safe_to_show
from runner.browsing.queries import only_reads
from runner.browsing.samples import MOST_ROWS, Sample, cell_text
from runner.dataflows.flow import read_flow
from runner.environments import connector_for
from runner.errors import Failure
from runner.rows.columns import Column
from studio.authoring.data.dialogs import Dialog, dialog
from studio.authoring.expressions.samples import Samples
from studio.authoring.flows.needs import default_of, ends_of
from studio.authoring.flows.script import FlowScript, streams_of
from studio.authoring.forms.parts import op


@dialog("flow_preview")
def preview_step(dialog: Dialog) -> None:
    from runner.dataflows.inspection import SOURCE_ROWS, preview

    document, posted = dialog.document, dialog.request.POST.dict()
    if document.kind is not Kind.DATA_FLOW or not document.selection.chosen:
        raise document.shown.root.error("Choose a step of a data flow first.")
    text, draft = dump_document(document.content), document.draft
    resource = FlowScript(draft.read(document.kind, text, opened_as=document.opened_as)).gathered()
    flow = read_flow(resource)
    step = flow.step(document.selection.chosen[0])
    streams, steps = streams_of(step), flow.leading_to([step])
    stream = posted["stream"] if posted.get("stream") in streams else streams[0]
    dialog.shown |= {"stream": stream, "streams": streams}
    connector = connector_for(draft.factory, current_environment(), draft.definitions())
    connector.expressions = Samples(document, ())
    given: dict[str, JsonObject] = {"parameters": {}}

    used = {t.name.casefold() for each in steps for t in each.terms() if t.kind == "parameter"}
    used |= {t.name.casefold() for each in flow.parameters for t in each.walk() if t is not each}
    is_complete = True
    for each in (p for p in flow.parameters if p.name.casefold() in used):
        hint = f"{each.type}, in quotes" if each.type.kind == "string" else str(each.type)
        question = dialog.ask(f"value:flow:{each.name}", each.name, hint, default_of(each))
        is_complete &= bool(each.parts)
        if question.is_changed and question.value.strip():
            given["parameters"][each.name] = question.value
    sources = [each for each in steps if each.operation == "source"]
    for end in ends_of(flow, sources, draft.definitions(), document.catalog):
        values: JsonObject = {}
        for name, declared in end.declared.items():
            stated = end.stated.get(name)
            known = stated if stated.present else declared.get("defaultValue")
            is_secure = declared.is_a("SecureString") or MASK in str(known.value)
            offered = "" if is_secure else cell_text(known.value) or ""
            key, hint = f"value:{end.step}:{name}", f"of {end.name}, for {end.step}"
            question = dialog.ask(key, name, hint, offered, is_secure)
            is_complete &= known.present
            if question.is_changed:
                values[name] = question.value
                if is_secure:
                    connector.secrets.add(question.value)
        given.setdefault(f"{end.kind}Parameters", {})[end.step] = values
    if not is_complete and "has_values" not in posted:
        dialog.shown["needs_values"] = True
        return

    with in_time(connector), safe_to_show(connector):
        found = preview(
            resource,
            stream,
            connector,
            dict(given),
            rows=MOST_ROWS + 1,
            check_query=_refuse_changes,
        )
        # A read that was interrupted can look like the end.
        connector.cancel.check()
    columns = [Column(each.name, native_type=each.type) for each in found.columns]
    rows = [list(map(cell_text, each)) for each in found.rows[:MOST_ROWS]]
    if found.policies:
        columns.insert(0, Column("Marked for"))
        rows = [[policy, *row] for policy, row in zip(found.policies, rows, strict=False)]
    drifted: JsonObject = {each.name: each.type for each in found.columns if each.is_drifted}
    dialog.shown |= {
        "sample": Sample(tuple(columns), rows, is_cut=len(found.rows) > MOST_ROWS),
        "source_rows": SOURCE_ROWS,
        "warnings": [connector.without_secrets(each) for each in found.warnings],
        "declare": step.operation == "source"
        and drifted
        and op("declare-columns", columns=drifted),
    }


def _refuse_changes(step: str, query: str) -> None:
    if not only_reads(query):
        raise Failure("NoSample", f"The query of '{step}' may change data, so no preview runs it.")
