"""The scheduler's own activity, which looks for a version 1 slice's data."""

from factories.definitions.fields import Settings
from factories.definitions.slicing import SlicedDataset
from factories.definitions.views import Activity
from runner.activities.base import Outcome, WorkContext, WorkerActivityType


def check_slice(activity: Activity, context: WorkContext) -> Outcome:
    from runner.copy.probe import check_ready

    for dataset in context.datasets(activity.inputs[0]):
        validation = SlicedDataset(dataset.node).policy.validation
        with context.open_store(dataset.linked_service) as store:
            check_ready(
                dataset,
                store,
                context.catalog,
                minimum_rows=validation.minimum_rows,
                minimum_size_mb=validation.minimum_size_mb,
            )
    return Outcome()


CHECK_SLICE = WorkerActivityType(
    names=("Headrace.CheckSlice",),
    label="Slice check",
    help="Looks for an external slice's data, and applies a dataset's validation policy.",
    settings=Settings,
    run=check_slice,
)
