"""The Custom activity, which runs a program on the worker, and its Azure Batch linked service."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from factories.definitions.errors import DefinitionError
from factories.definitions.fields import Settings, no_effect, raw, refused, section, text
from factories.definitions.masking import secret_values
from factories.definitions.node import Json, JsonObject
from factories.definitions.resources import Kind, Reference, Resource
from factories.definitions.views import Activity, LinkedService, Typed
from runner.activities import custom_files
from runner.activities.base import Outcome, WorkContext, WorkerActivityType, adf_error, completed
from runner.activities.custom_files import FAULT, as_files, tail
from runner.errors import Failure
from runner.stores.opening import Connector
from runner.stores.services import ServiceType

_ON_THE_WORKER = "The program runs on the worker, and Azure Batch is not called."
_OFF = (
    "The Custom activity is off, because it lets an author run any program on the worker. "
    "Whoever runs the server can turn it on with HEADRACE_ALLOW_CUSTOM_ACTIVITY=true."
)


class BatchSettings(Settings):
    storage = raw("linkedServiceName", "The store that takes stdout and stderr.")
    account = no_effect("accountName", _ON_THE_WORKER)
    access_key = no_effect("accessKey", _ON_THE_WORKER).secret()
    url = no_effect("batchUri", _ON_THE_WORKER)
    pool = no_effect("poolName", _ON_THE_WORKER)
    credential = no_effect("credential", _ON_THE_WORKER)
    encrypted_credential = no_effect("encryptedCredential", _ON_THE_WORKER)


class ReferenceObjects(Settings):
    linked_services = raw("linkedServices", "References, written to `linkedServices.json`.")
    datasets = raw("datasets", "References, written to `datasets.json`.")


class CustomSettings(Settings):
    command = text("command", "A program and its arguments. No shell reads it.")
    resources = raw("resourceLinkedService", "The store that holds the program's files.")
    folder_path = text("folderPath", "Its folder that is copied to the working folder.").optional()
    references = section("referenceObjects", "What the program is told of.", ReferenceObjects)
    extended = raw("extendedProperties", "Any values, for the program to read in `activity.json`.")
    retention = no_effect("retentionTimeInDays", "The working folder is removed at the end.")
    user = refused("autoUserSpecification", "The program runs as the worker's own account.")

    def problems(self) -> Iterator[DefinitionError]:
        found = list(super().problems())
        yield from found
        if not found and self.resources.present != bool(self.folder_path):
            yield self.node.get("folderPath").error(
                "Give both 'resourceLinkedService' and 'folderPath', or neither."
            )


def run_custom(activity: Activity, context: WorkContext) -> Outcome:
    if not context.connector.permissions.custom_activity:
        refusal = adf_error("CustomActivityOff", _OFF, activity.name)
        return Outcome(error=refusal, may_retry=False)
    settings = CUSTOM.read(activity)
    batch = AZURE_BATCH.for_activity(activity, context.connector)
    with tempfile.TemporaryDirectory(prefix="headrace-", ignore_cleanup_errors=True) as name:
        task = Path(name)
        try:
            _prepare(task / "wd", activity, settings, context)
        except OSError as error:
            cause = f"{error.strerror} ({Path(error.filename or name).name})"
            raise Failure(FAULT, f"Cannot fill the working folder: {cause}.") from None
        return completed(_run(task, activity, settings, batch, context), context)


def _prepare(
    folder: Path, activity: Activity, settings: CustomSettings, context: WorkContext
) -> None:
    connector = context.connector
    folder.mkdir()
    if settings.folder_path:
        source = Reference(Kind.LINKED_SERVICE, settings.resources)
        with context.open_store(source) as store:
            custom_files.download(as_files(store, source), settings.folder_path, folder, context)
    members: JsonObject = {key: node.value for key, node in settings.node.members().items()}
    if settings.extended.present:
        members[str(settings.extended.place.path[-1])] = connector.resolve(settings.extended).value
    own = Resource(Kind.PIPELINE, activity.name, members)
    connector.secrets.update(secret_values(own, context.catalog))
    services = [
        connector.service(Reference(Kind.LINKED_SERVICE, node))
        for node in settings.references.linked_services.items()
    ]
    datasets = [
        dataset
        for node in settings.references.datasets.items()
        for dataset in context.datasets(Reference(Kind.DATASET, node))
    ]
    documents: dict[str, Json] = {
        "activity.json": activity.with_type_properties(members).node.value,
        "linkedServices.json": list(map(_document, services)),
        "datasets.json": list(map(_document, datasets)),
    }
    for name, document in documents.items():
        custom_files.write_json(folder / name, document)


def _document(typed: Typed) -> Json:
    return {"name": typed.name, "properties": typed.node.value}


def _run(
    task: Path,
    activity: Activity,
    settings: CustomSettings,
    batch: BatchSettings,
    context: WorkContext,
) -> Outcome:
    from runner.activities.custom_process import Program

    folder, scratch, logs = task / "wd", task / "tmp", (task / "stdout.txt", task / "stderr.txt")
    scratch.mkdir()
    variables = {
        **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(scratch)),
        "AZ_BATCH_TASK_ID": context.attempt_id,
        "AZ_BATCH_TASK_DIR": str(task),
        "AZ_BATCH_TASK_WORKING_DIR": str(folder),
    }

    def tails() -> JsonObject:
        return {f"{log.stem}Tail": tail(log, context) for log in logs}

    program = Program.find(settings.command, folder)
    context.about_to_commit({"program": Path(program.executable).name})
    code = program.run(folder, variables, logs, context.cancel, lambda: context.report(tails()))
    output: JsonObject = {"exitcode": code, **_keep_logs(logs, batch, context), **tails()}
    try:
        if (written := custom_files.custom_output(folder / "outputs.json")) is not None:
            output["customOutput"] = written
    except Failure as failure:
        if code == 0:
            return Outcome(output, adf_error(FAULT, failure.message, activity.name))
    if code == 0:
        return Outcome(output)
    message = f"The program exited with the code {code}. {output['stderrTail']}".strip()
    return Outcome(output, adf_error(FAULT, message, activity.name))


def _keep_logs(logs: tuple[Path, Path], batch: BatchSettings, context: WorkContext) -> JsonObject:
    """The program has run, so a fault here must not make a retry run it again."""
    service = Reference(Kind.LINKED_SERVICE, batch.storage)
    try:
        with context.open_store(service) as store:
            files = as_files(store, service)
            paths = [custom_files.upload(log, files, service, context) for log in logs]
    except (Failure, DefinitionError) as error:
        cause = context.connector.without_secrets(str(error))
        context.warn(f"Only the ends of stdout and stderr were kept. {cause}")
        return {"outputs": []}
    stand_ins: JsonObject = {"standIns": {"outputs": store.stand_in}} if store.stand_in else {}
    return {"outputs": paths, "outputsLinkedService": service.name, **stand_ins}


def _test(service: LinkedService, connector: Connector) -> str:
    if not connector.permissions.custom_activity:
        raise Failure("CustomActivityOff", _OFF)
    storage = Reference(Kind.LINKED_SERVICE, AZURE_BATCH.read(service).storage)
    with connector.open(storage) as store:
        as_files(store, storage).test()
    return f"Programs run on the worker, not on Azure Batch. Their logs go to '{storage.name}'."


AZURE_BATCH = ServiceType(
    names=("AzureBatch",),
    label="Azure Batch",
    help="Where Custom activities run, which here is the worker itself.",
    settings=BatchSettings,
    templates={
        2: {
            "type": "AzureBatch",
            "typeProperties": {
                "linkedServiceName": {"referenceName": "Storage", "type": "LinkedServiceReference"}
            },
        }
    },
    test=_test,
)


CUSTOM = WorkerActivityType(
    names=("Custom",),
    label="Custom",
    help="Runs a program on the worker. On a server, the administrator must turn it on.",
    settings=CustomSettings,
    templates={
        2: {
            "type": "Custom",
            "linkedServiceName": {"referenceName": "Batch", "type": "LinkedServiceReference"},
            "typeProperties": {"command": "python --version"},
        }
    },
    service=AZURE_BATCH,
    run=run_custom,
)
