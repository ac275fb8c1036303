"""The activity types, in the order in which the studio offers them."""

from typing import Any

from factories.catalog import Declaration, Entry
from runner.activities.check_slice import CHECK_SLICE
from runner.activities.copy import COPY
from runner.activities.data_flow import EXECUTE_DATA_FLOW
from runner.activities.execute_pipeline import EXECUTE_PIPELINE
from runner.activities.fail import FAIL
from runner.activities.filter import FILTER
from runner.activities.for_each import FOR_EACH
from runner.activities.get_metadata import GET_METADATA
from runner.activities.if_condition import IF_CONDITION
from runner.activities.lookup import LOOKUP
from runner.activities.switch import SWITCH
from runner.activities.until import UNTIL
from runner.activities.variables import APPEND_VARIABLE, SET_VARIABLE
from runner.activities.wait import WAIT
from runner.stores.key_vault.service import KEY_VAULT


def _on_stores() -> list[Declaration[Any]]:
    from runner.activities.delete import DELETE
    from runner.activities.script import SCRIPT
    from runner.activities.stored_procedure import STORED_PROCEDURE
    from runner.activities.validation import VALIDATION

    return [DELETE, VALIDATION, SCRIPT, STORED_PROCEDURE]


def _calls() -> list[Declaration[Any]]:
    from runner.activities.azure_function import AZURE_FUNCTION
    from runner.activities.custom import CUSTOM
    from runner.activities.web import WEB
    from runner.activities.webhook import WEBHOOK

    return [WEB, WEBHOOK, AZURE_FUNCTION, CUSTOM]


def _jobs() -> list[Declaration[Any]]:
    from runner.activities.compute.databricks import DATABRICKS_TYPES
    from runner.activities.compute.hive import HIVE
    from runner.activities.compute.spark import SPARK

    return [*DATABRICKS_TYPES, HIVE, SPARK]


def _services() -> list[Declaration[Any]]:
    from runner.activities.azure_function import FUNCTION_APP
    from runner.activities.compute.databricks_workspace import DATABRICKS_WORKSPACE
    from runner.activities.compute.hdinsight_cluster import HDINSIGHT
    from runner.activities.custom import AZURE_BATCH

    return [FUNCTION_APP, AZURE_BATCH, DATABRICKS_WORKSPACE, HDINSIGHT]


ACTIVITY_TYPES: list[Entry] = [
    COPY,
    EXECUTE_DATA_FLOW,
    LOOKUP,
    GET_METADATA,
    _on_stores,
    FOR_EACH,
    IF_CONDITION,
    SWITCH,
    UNTIL,
    EXECUTE_PIPELINE,
    SET_VARIABLE,
    APPEND_VARIABLE,
    FILTER,
    WAIT,
    FAIL,
    _calls,
    _jobs,
    CHECK_SLICE,
]
SERVICE_TYPES: list[Entry] = [
    KEY_VAULT,
    _services,
]
"""The linked services that activities use, and that hold no data."""
