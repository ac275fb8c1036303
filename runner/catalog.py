"""Every type that Headrace can run."""

from factories.catalog import Catalog
from runner.activities.data_flow import DATA_FLOW
from runner.activities.registry import ACTIVITY_TYPES, SERVICE_TYPES
from runner.copy.registry import DATASET_TYPES
from runner.scheduling.triggers.types import TRIGGER_TYPES
from runner.stores.registry import STORE_TYPES

CATALOG = Catalog(
    [*STORE_TYPES, *SERVICE_TYPES, *DATASET_TYPES, *ACTIVITY_TYPES, *TRIGGER_TYPES, DATA_FLOW]
)
